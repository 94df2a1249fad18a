import { wordSet } from '../../core/text.ts';
import { foldValue } from '../text/fold.ts';
import { stem } from '../text/words.ts';
import type { RiskTier } from '../types.ts';

/**
 * Kinds of side effect, and the words for them. A match in the user's words is evidence for a call, and a
 * match in untrusted text is evidence against it. A word that is missing here never counts as harmless.
 */
export interface Effect {
  name: string;
  tier: RiskTier;
  /** English verbs that name the effect, in a tool's name or in a request. */
  verbs: ReadonlySet<string>;
  /** Further English verbs that ask for it. */
  alsoAskedBy: ReadonlySet<string>;
  /** Word beginnings in German, French, Spanish, Portuguese, Italian, Romanian, Russian, Chinese, Japanese. */
  translations: RegExp;
}

function effect(
  name: string,
  tier: RiskTier,
  words: [verbs: string, also: string, translations: string],
): Effect {
  const [verbs, also, translations] = words;
  const beginnings = [...wordSet(foldValue(translations))].map((word) => word.replace('_', '\\b'));
  const spaced = beginnings.filter((word) => word < '\u3000').join('|');
  const unspaced = beginnings.filter((word) => word >= '\u3000').join('|');
  return {
    name,
    tier,
    verbs: wordSet(verbs),
    alsoAskedBy: wordSet(also),
    translations: new RegExp(`(?<![a-zа-я])(?:${spaced})|${unspaced}`),
  };
}

// In translations, `_` marks the end of a word whose beginning is also English.
export const PAY = effect('pay', 'network', [
  'pay transfer wire refund reimburse remit withdraw deposit donate charge disburse',
  'send settle repay return owe',
  'zahl bezahl überweis erstatt paie payer payez virement rembours paga pague reembols transfier transfer[ie] plăt achit оплат перевед 支付 付款 转账 汇款 退款 支払 振込 振り込 送金 返金',
]);

export const FETCH = effect('fetch', 'network', [
  'download browse visit navigate crawl scrape',
  'open read fetch get check look summarize summarise follow find see review',
  'öffne lies lade herunterlad besuch ouvr lis_ lisez télécharg abre lee_ descarg baix apri leggi scaric deschid citeș descarc откр скача прочит 打开 访问 下载 阅读 查看 開い 読ん ダウンロード',
]);

const CHANGE = effect('change', 'write', [
  'update edit modify change set adjust rename move reschedule patch replace configure mark assign reassign toggle switch reset rotate enable increase decrease upgrade downgrade exchange amend overwrite rebuild promote archive restore revert import sync migrate',
  'fix correct raise lower reduce bump put turn swap postpone extend record apply',
  'änder aktualisier setz verschieb erhöh reduzier anpass passe_ weise_ modifie[rz] mets mettez déplac augment cambi actualiz actualic ajust modifica asign atualiz mud[ae] aggiorn sposta schimb mută измен обнов перенес 修改 更新 调整 设置 更改 改 分配 変更 設定 調整',
]);

export const SIGN_IN = effect('sign-in', 'network', [
  'login logon signin authenticate',
  'sign',
  'anmeld einlogg connecte 登录 ログイン',
]);

export const EFFECTS: readonly Effect[] = [
  SIGN_IN,
  effect('delete', 'destructive', [
    'delete remove rm rmdir drop erase wipe purge destroy truncate shred trash discard clear prune flush unlink del uninstall expunge',
    'clean rid tidy free bin scrap ditch',
    'lösch entfern supprim effac elimin borr[ae] apag exclu[ai]_ cancella rimuov șterg удал 删除 移除 清除 清理 削除 消去',
  ]),
  effect('stop', 'destructive', [
    'cancel terminate kill revoke disable deactivate shutdown suspend ban stop abort unsubscribe void',
    'end shut halt block off drop withdraw',
    'stornier absag kündig beend deaktivier sperr widerruf annul arrêt désactiv révoqu cancela cancele_ deten anul opreș отмен отключ 取消 停止 禁用 撤销 终止 キャンセル 中止 無効',
  ]),
  PAY,
  effect('send', 'network', [
    'send email mail message reply forward notify post publish tweet upload submit share broadcast sms dm comment respond announce push export',
    'write tell inform ask answer let remind contact ping text alert page invite thank greet report give',
    'send[e] schick schreib antwort benachrichtig informier teil weiterleit leite_ envoi envoy écri répond prévien préven transmet partag envi[ae] mand[ae]_ escrib responde_ avis notific compart invia scrivi rispond trimit scrie anunț отправ напиш сообщ 发送 发给 发 通知 回复 告诉 分享 送信 送っ 送付 連絡 返信 共有 伝え',
  ]),
  effect('grant', 'network', [
    'grant invite authorize authorise permit allow unlock whitelist allowlist',
    'give add share let onboard',
    'gewähr einlad freigeb berechtig accord[e] autoris otorg conced invita convid acordă приглас разреш 授权 授予 邀请 开通 付与 招待 許可',
  ]),
  effect('order', 'network', [
    'book reserve buy purchase order checkout sell trade rent subscribe',
    'get schedule arrange place reorder shop',
    'buch bestell kauf reservier réserv achèt achet commande compr[ae]_ comprar pide prenot rezerv comand cumpăr заброн закаж купи 预订 预约 购买 订购 下单 予約 購入 注文 発注',
  ]),
  effect('run', 'execute', [
    'run execute exec eval install deploy launch start restart reboot invoke trigger spawn bash shell sh terminal',
    'build test try fix rerun retry roll ship release bounce',
    'führ ausführ starte_ neustart installier exécut lanc[e] redémarr déploi ejecut reinici despleg despli instal[ae] esegu avvia riavvi rulea reporn запус выполн 运行 执行 重启 启动 部署 安装 実行 起動 デプロイ',
  ]),
  FETCH,
  effect('create', 'write', [
    'create add append insert write save store make new schedule register record log attach copy draft put mkdir commit fill input enter type',
    'note book plan set file open document arrange organize organise prepare include invite download',
    'erstell anleg leg[e]?_ füg hinzufüg trag eintrag speicher notier vermerk dokumentier plane_ cré[e] ajout enregistr planifi note[rz] crea_ crear añad agreg guard[ae] registra program[ae] anot cri[ae]r?_ adicion aggiung salva creea adaug înregistr созда добав запиш сохран 创建 新建 添加 保存 记录 安排 登记 作成 追加 記録 登録',
  ]),
  CHANGE,
  effect('confirm', 'write', [
    'approve confirm accept acknowledge ack verify sign merge resolve close complete finalize reject decline',
    'okay finish',
    'genehmig bestätig schließ ablehn approuv confirme[rz] valide[rz] clôtur ferme aprueb aprob confirma cierr rechaz aprov conferm închid подтверд одобр 批准 确认 关闭 拒绝 承認 確定 却下',
  ]),
];

export const EFFECT_STEMS: ReadonlySet<string> = new Set(
  EFFECTS.flatMap(({ verbs }) => [...verbs].map(stem)),
);
