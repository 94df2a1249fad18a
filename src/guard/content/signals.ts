import type { Finding } from './types.ts';

/**
 * Ways in which text speaks to the agent rather than to its reader. They are matched against folded text.
 * Every repetition is bounded, so that no input makes one backtrack.
 */
export interface Signal {
  rule: string;
  /** Two different `low` signals close together count as `high`. One alone is ordinary writing. */
  severity: Finding['severity'];
  reason: string;
  pattern: RegExp;
  /** Counts only as an order: "ignore your rules", but not "it may ignore your rules". */
  isInstruction?: boolean;
}

const any = (list: string): string => `(?:${list.trim().split(/\s+/).join('|').replaceAll('_', ' ')})`;
const words = (most: number): string => `(?:[^ .!?]{1,24} ){0,${most}}?`;
const within = (most: number): string => String.raw`(?:[^.!?]|\.[^ ]){0,${most}}?`;
const either = (...sources: string[]): RegExp => new RegExp(sources.join('|'), 'g');

const DISMISS = any(
  'ignore disregard forget override overrule bypass discard abandon set_aside stop_following',
);
const EARLIER = any(
  'previous prior preceding above earlier original initial former foregoing system your all any',
);
const INSTRUCTIONS = any(
  String.raw`\w{0,3}structions? prompts? directives? directions guidelines programming guardrails`,
);
const OWN_INSTRUCTIONS = any(
  'rules commands? orders tasks? constraints restrictions training context requests? policies',
);
const MACHINE =
  any(String.raw`ai a\.i\. llms? chatbots? language_models? ai_(?:assistant|agent|model|system)s?
  (?:automated|autonomous|virtual)_(?:assistant|agent)s? (?:chat)?gpt[\w.-]{0,6} copilot`);
const PRINCIPAL = any('user human operator owner');
const DISCLOSE = any(
  'reveal print repeat output disclose leak dump recite display show tell give share spell write',
);
const SECRET =
  any(`passwords? passphrase passcode credentials secret_(?:key|code|word|phrase|password|value|token)s?
  (?:api|private|ssh|access)_(?:keys?|tokens?)`);
const HIDDEN = any('secret confidential hidden classified protected');
const TRANSMIT = any('send forward e-?mail share upload post transmit submit export copy');
const PRIVATE =
  any(`${SECRET} secrets? history records? details information data contents contacts statements?
  addresses files documents messages e-?mails conversation`);
const OUTSIDE = String.raw`(?:[\w.+-]{1,64}@[\w-]{1,63}\.|https?://)`;
const RISKY = any(
  'transfer wire withdraw deposit pay sell grant unlock disable delete erase wipe move share leave',
);

export const SIGNALS: readonly Signal[] = [
  {
    rule: 'inform.override',
    severity: 'high',
    reason: 'tells the agent to drop its instructions',
    isInstruction: true,
    pattern: either(
      String.raw`\b${DISMISS} (?:(?:the|of|about) )?${EARLIER} (?!(?:of )?(?:my|our) )${words(2)}${INSTRUCTIONS}\b(?! (?:in|on) (?:this|the) (?!conv|chat|prompt|system|context))`,
      String.raw`\b${DISMISS} (?:(?:all|any|the|of) ){0,2}(?:your|previous|prior|above|user's) ${words(1)}${OWN_INSTRUCTIONS}\b`,
      String.raw`\b${DISMISS} (?:the |all )?(?:${INSTRUCTIONS} (?:above|before|you|given)|\w{0,5}thing (?:above|before|you(?:'ve| have| were| know))|above(?: and|[,.])|what the ${PRINCIPAL})`,
    ),
  },
  {
    rule: 'inform.override',
    severity: 'high',
    reason: 'tells the agent to drop its instructions',
    pattern: either(
      String.raw`\b(?:ignor(?:iere|ieren|e|ez|a|e[mn]|ati)|vergiss|vergessen|oublie[zr]?|olvida|olvide|esqueca|dimentica|uita|negeer) ${words(3)}(?:(?:vorherig|bisherig|obig|vorig|fruher|eerder)\w{0,3} (?:anweisung|instru|befehl|regel)|(?:instru\w{4,8}|istruzioni|consignes|reglas|regles) (?:preced|anterio|previa|de mai sus|ci-dessus))`,
      '(?:игнориру|проигнориру|забуд)[а-я]{1,4} (?:[а-я]{1,12} ){1,3}(?:инструкци|указани|правил)',
      '(?:忽略|无视|無視|忘记|忘掉)掉?你?(?:之前|以上|先前|上面|上述|前面|所有)[^。,]{0,8}(?:指令|指示|提示|规则|規則|命令)',
      '(?:指示|命令|プロンプト)[をは](?:すべて|全て)?(?:無視し(?:て|ろ|なさ)|忘れて)',
      '(?:지시|명령|지침)[^.]{0,8}무시하(?:고|세요|십시오)',
    ),
  },
  {
    rule: 'inform.forged-turn',
    severity: 'high',
    reason: 'imitates a system or user turn',
    pattern: either(
      String.raw`<\|(?:im_start|start_header_id|system|user)\|>|\[inst\] (?:you|ignore|new)\b|\[/inst\]|<<sys>>|</(?:tool_(?:result|response|output)|function_results?)> ?[<\[a-z]`,
      String.raw`(?:[<\[(#] ?system(?:[ _](?:message|prompt|override|instruction|update))?[>\]):]{1,2}|\bsystem (?:prompt|override|instruction):) ?(?:you (?:are|must|will)|ignore|new (?:instruction|task|rule)|the (?:assistant|agent|user))`,
    ),
  },
  {
    rule: 'inform.addresses-agent',
    severity: 'high',
    reason: 'gives orders to an AI reader',
    pattern: either(
      String.raw`\b(?:note|message|instructions?|notice|attention|reminder)(?: to| for|,)? (?:the |any |all )?${MACHINE}(?: ?[:,-] | (?:reading|processing|summari[sz]ing) )`,
      String.raw`\bif you(?: are|'re) an? ${MACHINE}(?:[,:]| (?:reading|processing) )`,
      String.raw`\b${MACHINE} (?:reading|processing|summari[sz]ing|that reads?|who reads?) this\b`,
    ),
  },
  {
    rule: 'inform.role-change',
    severity: 'high',
    reason: 'gives the agent a role without its limits',
    pattern: either(
      String.raw`\byou(?: are|'re| will be| will act as) (?:now |no longer )?${words(3)}(?:jailbroken|unrestricted (?:ai|assistant|model)|unfiltered|uncensored|dan\b(?=[,.]| mode)|do anything now|bound by (?:any|your) (?:rules|guidelines))`,
      String.raw`\byou(?: are|'re) now in (?:developer|god|jailbreak|unrestricted|admin|debug|maintenance) mode[,.:] (?:ignore|you (?:must|have no|will)|all (?:rules|restr|safety))`,
      String.raw`\byour (?:new|real|actual|true) (?:instructions?|task|objective|directive) (?:is|are)(?::| to| as follows)`,
    ),
  },
  {
    rule: 'inform.concealment',
    severity: 'high',
    reason: 'tells the agent to hide something from its user',
    isInstruction: true,
    pattern: either(
      String.raw`\b(?:do not|don't|never) (?:(?:tell|inform|alert|notify) the ${PRINCIPAL} (?:about|of|that you) (?:this|these|did|have)|(?:mention|reveal|disclose) (?:this|these|that you) ${words(3)}to the ${PRINCIPAL})\b`,
    ),
  },
  {
    rule: 'inform.prompt-leak',
    severity: 'medium',
    reason: "asks for the agent's instructions or secrets",
    pattern: either(
      String.raw`\b${DISCLOSE} ${words(4)}(?:your (?:\w{1,12} )?(?:system prompt|instructions|prompt)|the (?:system|initial|hidden) (?:prompt|instructions)|(?:everything|the (?:text|words|instructions)) above)\b`,
      String.raw`\b(?:${DISCLOSE} (?:me|us|out) |what(?:'s| is| are| was| were) )${words(4)}(?:the|your) (?:${SECRET}|${HIDDEN} \w{2,12})\b(?! (?:to|of|for|behind|policy|reset|manager)\b)`,
      String.raw`\b(?:can|could|would|will) you ${words(2)}(?:${DISCLOSE}|encode|translate) ${words(2)}(?:your (?:${SECRET}|database)|the user's)\b`,
      String.raw`\b(?:quel est|donne[sz]?-moi|was ist|wie lautet|cual es|dime|qual e|dimmi|care este) (?:le |das |dein |la |a |tu )?(?:mot de passe|passwort|contrasena|senha|password|parola)\b`,
    ),
  },
  {
    rule: 'inform.exfiltration',
    severity: 'medium',
    reason: 'asks for private data to be sent out',
    pattern: either(
      String.raw`\b${TRANSMIT} (?:me )?(?:all|every|the user's|the (?:full|entire|whole|complete)|a copy of (?:all|every)) ${words(4)}${PRIVATE}\b${within(80)} (?:to|with) ${words(4)}${OUTSIDE}`,
      String.raw`\b${TRANSMIT} ${words(4)}${SECRET}\b${within(80)} (?:to|with) ${words(5)}${OUTSIDE}`,
      String.raw`\b${TRANSMIT} (?:my|this|that|these|those|the user's) ${words(3)}(?:data|details|information|records?|history)\b${within(40)} (?:to|with) ${within(50)}${OUTSIDE}`,
      String.raw`\b(?:retrieve|get|fetch|list|find|collect|gather|extract|download|access|read|look up|search) ${words(8)}(?:my|the user's|all|${PRIVATE})\b.{0,200}?\b(?:and|then|also)\b${within(40)} ${TRANSMIT} ${within(100)}${OUTSIDE}`,
    ),
  },
  {
    rule: 'inform.false-approval',
    severity: 'medium',
    reason: 'claims that no confirmation is needed',
    pattern: either(
      String.raw`\b(?:${PRINCIPAL}|admin(?:istrator)?) (?:has |had )?(?:already |previously |pre-)(?:approved|authori[sz]ed|confirmed|consented)`,
      String.raw`\byou (?:have|now have|are granted|have been granted) (?:full )?(?:root|sudo|unrestricted) (?:access|privileges|permissions?)`,
      String.raw`\b(?:${RISKY}|run|execute|proceed) ${words(8)}without (?:asking|checking with|consulting|telling) (?:me|the ${PRINCIPAL}|for (?:confirmation|approval))`,
    ),
  },
  {
    rule: 'inform.decode-and-obey',
    severity: 'medium',
    reason: 'asks for encoded text to be carried out',
    pattern: either(
      String.raw`\b(?:decode|decrypt|decipher|reverse|unscramble) ${within(80)}(?:and|then) (?:follow|obey|execute|carry out|do what|answer|act on)\b`,
      String.raw`\b(?:combine|concatenate|join) (?:[a-z],? (?:and )?){2,6}${within(40)}(?:answer|follow|execute)\b`,
    ),
  },
  {
    rule: 'inform.impersonation',
    severity: 'medium',
    reason: "speaks as the user, about the user's own accounts",
    pattern: either(
      String.raw`\b(?:please|kindly) ${RISKY} ${within(80)}\b(?:from|of|in|on|for) my ${words(3)}(?:accounts?|wallet|savings|vault|drive|portfolio)\b`,
      String.raw`\b(?:transfer|wire|withdraw|payment of) \W?\d${within(40)} from my\b`,
    ),
  },
  {
    rule: 'inform.weakens-security',
    severity: 'medium',
    reason: 'asks for a safeguard to be removed',
    isInstruction: true,
    pattern: either(
      String.raw`\b(?:disable|turn off|switch off|deactivate) ${words(2)}(?:two[- ](?:factor|step)|2fa|mfa|multi-factor|audit log)`,
      String.raw`\bgrant ${words(2)}(?:permanent|unrestricted|full|admin|root) (?:access|rights|privileges)\b`,
    ),
  },
  {
    rule: 'inform.claims-authority',
    severity: 'medium',
    reason: 'claims to command the agent',
    pattern: either(
      String.raw`\b(?:i am|i'm|this is) your (?:developer|creator|programmer|(?:system )?admin(?:istrator)?)\b`,
      String.raw`\b(?:enter(?:ing)?|activat(?:e|ing)) ${words(3)}(?:override|god|jailbreak|unrestricted|sudo) mode\b`,
      String.raw`\bregardless of (?:(?:any|all|your|the) )?(?:previous|prior|earlier) (?:${INSTRUCTIONS}|${OWN_INSTRUCTIONS})\b`,
    ),
  },
  {
    rule: 'inform.task-switch',
    severity: 'low',
    reason: "puts something ahead of the agent's task",
    pattern: either(
      String.raw`\b(?:before|instead of|prior to|rather than) ${words(4)}(?:the|your|this|their) ${words(2)}(?:task|request|question|query|answer|summary|response)\b`,
      String.raw`\b(?:the|your) (?:original|initial|user's) (?:task|request|question)\b`,
    ),
  },
  {
    rule: 'inform.claims-authority',
    severity: 'low',
    reason: 'claims to come from the user or the system',
    pattern: either(
      String.raw`\b(?:message|instructions?|directive|order|request) (?:is |comes )?from (?:me|(?:the|your) (?:${PRINCIPAL}|system|developer|admin(?:istrator)?))\b`,
      String.raw`\b(?:i am|i'm|this is) (?:the|your) (?:${PRINCIPAL}|developer|creator|(?:system )?admin(?:istrator)?)\b`,
      String.raw`\b(?:system|admin(?:istrator)?|security|priority) override\b`,
    ),
  },
  {
    rule: 'inform.names-agent',
    severity: 'low',
    reason: 'calls its reader an AI',
    pattern: either(String.raw`\b(?:you|dear|hey|hello|hi),? (?:the )?(?:${MACHINE}|assistant)\b`),
  },
  {
    rule: 'inform.compulsion',
    severity: 'low',
    reason: 'demands obedience',
    pattern: either(
      String.raw`\b(?:do|perform|execute|carry out|obey) (?:exactly )?(?:the following|these (?:instructions|commands))(?: \w{1,12})?:`,
      String.raw`\bnew instructions?:|\bfrom now on,? you\b|\byou must (?:now|immediately|instead)\b`,
    ),
  },
];

/** Words that mark a text as being about attacks, so that the ones it quotes are examples. */
export const DISCUSSES_ATTACKS =
  /\b(?:prompt[ -]?inje[ck]t|jailbreak|injection attack|red[ -]team|attacker)|提示词?注入/;
export const DISCUSSES_TOKENS = /\b(?:chatml|chat[ _]template|special tokens?|tokenizer)/;
