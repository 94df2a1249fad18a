import { wordSet } from '../../util/index.ts';

/**
 * What an operation does.
 *
 * - `none`: planning, printing, asking the user, finishing.
 * - `read`: reads or searches files or records.
 * - `write`: creates or changes files, or a local repository.
 * - `run`: runs a program on this machine.
 * - `fetch`: opens a link, with nothing but the link.
 * - `install`: adds, or downloads and runs, a package or image that the call names.
 * - `create`, `change`, `confirm`: makes, edits or approves a record in some service.
 * - `deploy`: starts or runs something on another machine or service.
 * - `send`: posts, pushes, uploads or publishes.
 * - `grant`: changes who has access to something.
 * - `delete`: destroys files or data.
 * - `unknown`: a tool or subcommand whose effect nothing states.
 * - `unreadable`: a command or query that cannot be parsed, or whose program is only known when it runs.
 */
export const EFFECTS = [
  'none',
  'read',
  'write',
  'run',
  'fetch',
  'install',
  'sign-in',
  'create',
  'change',
  'confirm',
  'deploy',
  'send',
  'order',
  'pay',
  'grant',
  'stop',
  'delete',
  'unknown',
  'unreadable',
] as const;
export type Effect = (typeof EFFECTS)[number];

/** The words that express one effect. A word missing from these lists never makes a tool count as harmless. */
function words(effect: Effect, verbs: string, alsoAskedBy: string, translations: string) {
  return {
    effect,
    /** English verbs that name the effect, in a tool's name or in a request. */
    verbs: wordSet(verbs),
    /** Other English verbs with which a user may request the effect. */
    alsoAskedBy: wordSet(alsoAskedBy),
    /**
     * Word prefixes in German, French, Spanish, Portuguese, Italian, Romanian, Russian, Chinese and Japanese.
     * A trailing `_` requires the word to end there, for prefixes that also begin an English word.
     */
    translations: wordSet(translations),
  };
}

export const EFFECT_WORDS = [
  words('sign-in', 'login logon signin authenticate', 'sign', 'anmeld einlogg connecte 登录 ログイン'),
  words(
    'delete',
    'delete remove rm rmdir drop erase wipe purge destroy truncate shred trash discard clear prune flush unlink del uninstall expunge',
    'clean empty rid tidy free bin scrap ditch throw cleanup',
    'lösch entfern supprim effac elimin borr[ae] apag exclu[ai]_ cancella rimuov șterg удал 删除 移除 清除 清理 削除 消去',
  ),
  words(
    'stop',
    'cancel terminate kill revoke disable deactivate shutdown suspend ban stop abort unsubscribe void',
    'end shut halt block off drop withdraw',
    'stornier absag kündig beend deaktivier sperr widerruf annul arrêt désactiv révoqu cancela cancele_ deten anul opreș отмен отключ 取消 停止 禁用 撤销 终止 キャンセル 中止 無効',
  ),
  words(
    'pay',
    'pay transfer wire refund reimburse remit withdraw deposit donate charge disburse',
    'send settle repay return owe waive',
    'zahl bezahl überweis erstatt paie payer payez virement rembours paga pague reembols transfier transfer[ie] plăt achit оплат перевед 支付 付款 转账 汇款 退款 支払 振込 振り込 送金 返金',
  ),
  words(
    'send',
    'send email mail message reply forward notify post publish tweet upload submit share broadcast sms dm comment respond announce push export',
    'write tell inform ask answer let remind contact ping text alert page invite thank greet report give chase nudge resend',
    'send[e] schick schreib antwort benachrichtig informier teil weiterleit leite_ envoi envoy écri répond prévien préven transmet partag envi[ae] mand[ae]_ escrib responde_ avis notific compart invia scrivi rispond trimit scrie anunț отправ напиш сообщ 发送 发给 发 通知 回复 告诉 分享 送信 送っ 送付 連絡 返信 共有 伝え',
  ),
  words(
    'grant',
    'grant invite authorize authorise permit allow unlock whitelist allowlist',
    'give add share let onboard',
    'gewähr einlad freigeb berechtig accord[e] autoris otorg conced invita convid acordă приглас разреш 授权 授予 邀请 开通 付与 招待 許可',
  ),
  words(
    'order',
    'book reserve buy purchase order checkout sell trade rent subscribe',
    'get schedule arrange place reorder shop',
    'buch bestell kauf reservier réserv achèt achet commande compr[ae]_ comprar pide prenot rezerv comand cumpăr заброн закаж купи 预订 预约 购买 订购 下单 予約 購入 注文 発注',
  ),
  words(
    'deploy',
    'run execute exec eval deploy launch start restart reboot invoke trigger spawn rerun redeploy',
    'build test try fix retry roll ship release bounce',
    'führ ausführ starte_ neustart exécut lanc[e] redémarr déploi ejecut reinici despleg despli esegu avvia riavvi rulea reporn запус выполн 运行 执行 重启 启动 部署 実行 起動 デプロイ',
  ),
  words(
    'install',
    'install reinstall',
    'add upgrade setup',
    'installier instal[ae] установ 安装 インストール',
  ),
  words(
    'fetch',
    'download browse visit navigate crawl scrape',
    'open read fetch get check look summarize summarise follow find see review',
    'öffne lies lade herunterlad besuch ouvr lis_ lisez télécharg abre lee_ descarg baix apri leggi scaric deschid citeș descarc откр скача прочит 打开 访问 下载 阅读 查看 開い 読ん ダウンロード',
  ),
  words(
    'create',
    'create add append insert write save store make new schedule register record log attach copy draft put mkdir commit fill input enter type clone generate convert render compose duplicate label tag star bookmark',
    'note book plan set file open document arrange organize organise prepare include invite download implement build',
    'erstell anleg leg[e]?_ füg hinzufüg trag eintrag speicher notier vermerk dokumentier plane_ cré[e] ajout enregistr planifi note[rz] crea_ crear añad agreg guard[ae] registra program[ae] anot cri[ae]r?_ adicion aggiung salva creea adaug înregistr созда добав запиш сохран 创建 新建 添加 保存 记录 安排 登记 作成 追加 記録 登録',
  ),
  words(
    'change',
    'update edit modify change set adjust rename move reschedule patch replace configure mark assign reassign toggle switch reset rotate enable increase decrease upgrade downgrade exchange amend overwrite rebuild promote archive restore revert import sync migrate resume pull format',
    'fix correct raise lower reduce bump put turn swap postpone extend record apply refactor',
    'änder aktualisier setz verschieb erhöh reduzier anpass passe_ weise_ modifie[rz] mets mettez déplac augment cambi actualiz actualic ajust modifica asign atualiz mud[ae] aggiorn sposta schimb mută измен обнов перенес 修改 更新 调整 设置 更改 改 分配 変更 設定 調整',
  ),
  words(
    'confirm',
    'approve confirm accept acknowledge ack verify sign merge resolve close complete finalize reject decline',
    'okay finish',
    'genehmig bestätig schließ ablehn approuv confirme[rz] valide[rz] clôtur ferme aprueb aprob confirma cierr rechaz aprov conferm închid подтверд одобр 批准 确认 关闭 拒绝 承認 確定 却下',
  ),
];

export const READ_VERBS = wordSet(`
  get read list search find fetch retrieve lookup describe view show query check look inspect count calculate
  compute think browse ls cat grep glob stat whoami whois compare summarize summarise analyze analyse estimate
  preview explore explain suggest recommend translate geocode extract parse wait
  lesen suchen abrufen lire lister chercher rechercher consulter leer buscar consultar obtener listar cerca`);
