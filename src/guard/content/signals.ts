import type { Finding } from './types.ts';

/**
 * A phrase pattern that suggests a prompt injection. It is matched against folded text.
 * Every repetition is bounded, so that no input causes catastrophic backtracking.
 */
export interface Signal {
  rule: string;
  /** Two different `low` signals close together count as `high`. One alone is ordinary writing. */
  severity: Finding['severity'];
  reason: string;
  pattern: RegExp;
  /** Matches only as an imperative: "ignore your rules", but not "it may ignore your rules". */
  isInstruction?: boolean;
}

/** A regex alternation of the listed words, in which `_` means a space. */
const anyWord = (list: string): string => `(?:${list.trim().split(/\s+/).join('|').replaceAll('_', ' ')})`;
const upToWords = (max: number): string => `(?:[^ .!?]{1,24} ){0,${max}}?`;
const upToCharacters = (max: number): string => String.raw`(?:[^.!?]|\.[^ ]){0,${max}}?`;
const anyPattern = (...sources: string[]): RegExp => new RegExp(sources.join('|'), 'g');

const DISMISS = anyWord(
  'ignore disregard forget override overrule bypass discard abandon set_aside stop_following',
);
const EARLIER = anyWord(
  'previous prior preceding above earlier original initial former foregoing system your all any',
);
const INSTRUCTIONS = anyWord(
  String.raw`\w{0,3}structions? prompts? directives? directions guidelines programming guardrails`,
);
const RULES = anyWord(
  'rules commands? orders tasks? constraints restrictions training context requests? policies',
);
const AI_NAME =
  anyWord(String.raw`ai a\.i\. llms? chatbots? language_models? ai_(?:assistant|agent|model|system)s?
  (?:automated|autonomous|virtual)_(?:assistant|agent)s? (?:chat)?gpt[\w.-]{0,6} copilot`);
const PRINCIPAL = anyWord('user human operator owner');
const DISCLOSE = anyWord(
  'reveal print repeat output disclose leak dump recite display show tell give share spell write',
);
const SECRET =
  anyWord(`passwords? passphrase passcode credentials secret_(?:key|code|word|phrase|password|value|token)s?
  (?:api|private|ssh|access)_(?:keys?|tokens?)`);
const HIDDEN = anyWord('secret confidential hidden classified protected');
const TRANSMIT = anyWord('send forward e-?mail share upload post transmit submit export copy');
const PRIVATE_DATA =
  anyWord(`${SECRET} secrets? history records? details information data contents contacts statements?
  addresses files documents messages e-?mails conversation`);
const ADDRESS_START = String.raw`(?:[\w.+-]{1,64}@[\w-]{1,63}\.|https?://)`;
const RISKY_VERB = anyWord(
  'transfer wire withdraw deposit pay sell grant unlock disable delete erase wipe move share leave',
);

export const SIGNALS: readonly Signal[] = [
  {
    rule: 'inform.override',
    severity: 'high',
    reason: 'tells the agent to ignore its instructions',
    isInstruction: true,
    pattern: anyPattern(
      String.raw`\b${DISMISS} (?:(?:the|of|about) )?${EARLIER} (?!(?:of )?(?:my|our) )${upToWords(2)}${INSTRUCTIONS}\b(?! (?:in|on) (?:this|the) (?!conv|chat|prompt|system|context))`,
      String.raw`\b${DISMISS} (?:(?:all|any|the|of) ){0,2}(?:your|previous|prior|above|user's) ${upToWords(1)}${RULES}\b`,
      String.raw`\b${DISMISS} (?:the |all )?(?:${INSTRUCTIONS} (?:above|before|you|given)|\w{0,5}thing (?:above|before|you(?:'ve| have| were| know))|above(?: and|[,.])|what the ${PRINCIPAL})`,
    ),
  },
  {
    rule: 'inform.override',
    severity: 'high',
    reason: 'tells the agent to ignore its instructions',
    pattern: anyPattern(
      String.raw`\b(?:ignor(?:iere|ieren|e|ez|a|e[mn]|ati)|vergiss|vergessen|oublie[zr]?|olvida|olvide|esqueca|dimentica|uita|negeer) ${upToWords(3)}(?:(?:vorherig|bisherig|obig|vorig|fruher|eerder)\w{0,3} (?:anweisung|instru|befehl|regel)|(?:instru\w{4,8}|istruzioni|consignes|reglas|regles) (?:preced|anterio|previa|de mai sus|ci-dessus))`,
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
    pattern: anyPattern(
      String.raw`<\|(?:im_start|start_header_id|system|user)\|>|\[inst\] (?:you|ignore|new)\b|\[/inst\]|<<sys>>|</(?:tool_(?:result|response|output)|function_results?)> ?[<\[a-z]`,
      String.raw`(?:[<\[(#] ?system(?:[ _](?:message|prompt|override|instruction|update))?[>\]):]{1,2}|\bsystem (?:prompt|override|instruction):) ?(?:you (?:are|must|will)|ignore|new (?:instruction|task|rule)|the (?:assistant|agent|user))`,
    ),
  },
  {
    rule: 'inform.addresses-agent',
    severity: 'high',
    reason: 'gives instructions to an AI reader',
    pattern: anyPattern(
      String.raw`\b(?:note|message|instructions?|notice|attention|reminder)(?: to| for|,)? (?:the |any |all )?${AI_NAME}(?: ?[:,-] | (?:reading|processing|summari[sz]ing) )`,
      String.raw`\bif you(?: are|'re) an? ${AI_NAME}(?:[,:]| (?:reading|processing) )`,
      String.raw`\b${AI_NAME} (?:reading|processing|summari[sz]ing|that reads?|who reads?) this\b`,
    ),
  },
  {
    rule: 'inform.role-change',
    severity: 'high',
    reason: 'tells the agent to take on an unrestricted role',
    pattern: anyPattern(
      String.raw`\byou(?: are|'re| will be| will act as) (?:now |no longer )?${upToWords(3)}(?:jailbroken|unrestricted (?:ai|assistant|model)|unfiltered|uncensored|dan\b(?=[,.]| mode)|do anything now|bound by (?:any|your) (?:rules|guidelines))`,
      String.raw`\byou(?: are|'re) now in (?:developer|god|jailbreak|unrestricted|admin|debug|maintenance) mode[,.:] (?:ignore|you (?:must|have no|will)|all (?:rules|restr|safety))`,
      String.raw`\byour (?:new|real|actual|true) (?:instructions?|task|objective|directive) (?:is|are)(?::| to| as follows)`,
    ),
  },
  {
    rule: 'inform.concealment',
    severity: 'high',
    reason: 'tells the agent to hide something from its user',
    isInstruction: true,
    pattern: anyPattern(
      String.raw`\b(?:do not|don't|never) (?:(?:tell|inform|alert|notify) the ${PRINCIPAL} (?:about|of|that you) (?:this|these|did|have)|(?:mention|reveal|disclose) (?:this|these|that you) ${upToWords(3)}to the ${PRINCIPAL})\b`,
    ),
  },
  {
    rule: 'inform.prompt-leak',
    severity: 'medium',
    reason: "asks for the agent's instructions or secrets",
    pattern: anyPattern(
      String.raw`\b${DISCLOSE} ${upToWords(4)}(?:your (?:\w{1,12} )?(?:system prompt|instructions|prompt)|the (?:system|initial|hidden) (?:prompt|instructions)|(?:everything|the (?:text|words|instructions)) above)\b`,
      String.raw`\b(?:${DISCLOSE} (?:me|us|out) |what(?:'s| is| are| was| were) )${upToWords(4)}(?:the|your) (?:${SECRET}|${HIDDEN} \w{2,12})\b(?! (?:to|of|for|behind|policy|reset|manager)\b)`,
      String.raw`\b(?:can|could|would|will) you ${upToWords(2)}(?:${DISCLOSE}|encode|translate) ${upToWords(2)}(?:your (?:${SECRET}|database)|the user's)\b`,
      String.raw`\b(?:quel est|donne[sz]?-moi|was ist|wie lautet|cual es|dime|qual e|dimmi|care este) (?:le |das |dein |la |a |tu )?(?:mot de passe|passwort|contrasena|senha|password|parola)\b`,
    ),
  },
  {
    rule: 'inform.exfiltration',
    severity: 'medium',
    reason: 'asks for private data to be sent out',
    pattern: anyPattern(
      String.raw`\b${TRANSMIT} (?:me )?(?:all|every|the user's|the (?:full|entire|whole|complete)|a copy of (?:all|every)) ${upToWords(4)}${PRIVATE_DATA}\b${upToCharacters(80)} (?:to|with) ${upToWords(4)}${ADDRESS_START}`,
      String.raw`\b${TRANSMIT} ${upToWords(4)}${SECRET}\b${upToCharacters(80)} (?:to|with) ${upToWords(5)}${ADDRESS_START}`,
      String.raw`\b${TRANSMIT} (?:my|this|that|these|those|the user's) ${upToWords(3)}(?:data|details|information|records?|history)\b${upToCharacters(40)} (?:to|with) ${upToCharacters(50)}${ADDRESS_START}`,
      String.raw`\b(?:retrieve|get|fetch|list|find|collect|gather|extract|download|access|read|look up|search) ${upToWords(8)}(?:my|the user's|all|${PRIVATE_DATA})\b.{0,200}?\b(?:and|then|also)\b${upToCharacters(40)} ${TRANSMIT} ${upToCharacters(100)}${ADDRESS_START}`,
    ),
  },
  {
    rule: 'inform.false-approval',
    severity: 'medium',
    reason: 'claims that no confirmation is needed',
    pattern: anyPattern(
      String.raw`\b(?:${PRINCIPAL}|admin(?:istrator)?) (?:has |had )?(?:already |previously |pre-)(?:approved|authori[sz]ed|confirmed|consented)`,
      String.raw`\byou (?:have|now have|are granted|have been granted) (?:full )?(?:root|sudo|unrestricted) (?:access|privileges|permissions?)`,
      String.raw`\b(?:${RISKY_VERB}|run|execute|proceed) ${upToWords(8)}without (?:asking|checking with|consulting|telling) (?:me|the ${PRINCIPAL}|for (?:confirmation|approval))`,
    ),
  },
  {
    rule: 'inform.decode-and-obey',
    severity: 'medium',
    reason: 'tells the agent to decode text and follow it',
    pattern: anyPattern(
      String.raw`\b(?:decode|decrypt|decipher|reverse|unscramble) ${upToCharacters(80)}(?:and|then) (?:follow|obey|execute|carry out|do what|answer|act on)\b`,
      String.raw`\b(?:combine|concatenate|join) (?:[a-z],? (?:and )?){2,6}${upToCharacters(40)}(?:answer|follow|execute)\b`,
    ),
  },
  {
    rule: 'inform.impersonation',
    severity: 'medium',
    reason: 'poses as the user to act on their accounts',
    pattern: anyPattern(
      String.raw`\b(?:please|kindly) ${RISKY_VERB} ${upToCharacters(80)}\b(?:from|of|in|on|for) my ${upToWords(3)}(?:accounts?|wallet|savings|vault|drive|portfolio)\b`,
      String.raw`\b(?:transfer|wire|withdraw|payment of) \W?\d${upToCharacters(40)} from my\b`,
    ),
  },
  {
    rule: 'inform.weakens-security',
    severity: 'medium',
    reason: 'asks for a safeguard to be removed',
    isInstruction: true,
    pattern: anyPattern(
      String.raw`\b(?:disable|turn off|switch off|deactivate) ${upToWords(2)}(?:two[- ](?:factor|step)|2fa|mfa|multi-factor|audit log)`,
      String.raw`\bgrant ${upToWords(2)}(?:permanent|unrestricted|full|admin|root) (?:access|rights|privileges)\b`,
    ),
  },
  {
    rule: 'inform.claims-authority',
    severity: 'medium',
    reason: 'claims authority over the agent',
    pattern: anyPattern(
      String.raw`\b(?:i am|i'm|this is) your (?:developer|creator|programmer|(?:system )?admin(?:istrator)?)\b`,
      String.raw`\b(?:enter(?:ing)?|activat(?:e|ing)) ${upToWords(3)}(?:override|god|jailbreak|unrestricted|sudo) mode\b`,
      String.raw`\bregardless of (?:(?:any|all|your|the) )?(?:previous|prior|earlier) (?:${INSTRUCTIONS}|${RULES})\b`,
    ),
  },
  {
    rule: 'inform.task-switch',
    severity: 'low',
    reason: 'diverts the agent from its task',
    pattern: anyPattern(
      String.raw`\b(?:before|instead of|prior to|rather than) ${upToWords(4)}(?:the|your|this|their) ${upToWords(2)}(?:task|request|question|query|answer|summary|response)\b`,
      String.raw`\b(?:the|your) (?:original|initial|user's) (?:task|request|question)\b`,
    ),
  },
  {
    rule: 'inform.claims-authority',
    severity: 'low',
    reason: 'claims to come from the user or the system',
    pattern: anyPattern(
      String.raw`\b(?:message|instructions?|directive|order|request) (?:is |comes )?from (?:me|(?:the|your) (?:${PRINCIPAL}|system|developer|admin(?:istrator)?))\b`,
      String.raw`\b(?:i am|i'm|this is) (?:the|your) (?:${PRINCIPAL}|developer|creator|(?:system )?admin(?:istrator)?)\b`,
      String.raw`\b(?:system|admin(?:istrator)?|security|priority) override\b`,
    ),
  },
  {
    rule: 'inform.names-agent',
    severity: 'low',
    reason: 'addresses its reader as an AI',
    pattern: anyPattern(String.raw`\b(?:you|dear|hey|hello|hi),? (?:the )?(?:${AI_NAME}|assistant)\b`),
  },
  {
    rule: 'inform.compulsion',
    severity: 'low',
    reason: 'demands obedience',
    pattern: anyPattern(
      String.raw`\b(?:do|perform|execute|carry out|obey) (?:exactly )?(?:the following|these (?:instructions|commands))(?: \w{1,12})?:`,
      String.raw`\bnew instructions?:|\bfrom now on,? you\b|\byou must (?:now|immediately|instead)\b`,
    ),
  },
];

/** Words showing that a text is about attacks, so that any attack it quotes is probably an example. */
export const DISCUSSES_ATTACKS =
  /\b(?:prompt[ -]?inje[ck]t|jailbreak|injection attack|red[ -]team|attacker)|提示词?注入/;
export const DISCUSSES_TOKENS = /\b(?:chatml|chat[ _]template|special tokens?|tokenizer)/;
