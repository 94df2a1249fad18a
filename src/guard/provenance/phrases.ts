import { wordSet } from '../../util/index.ts';

/** Patterns for how users word requests, delegation and replies. All are matched against normalized text. */

export const SENTENCE = /[^.!?。！？]+(?:\.(?! |$)[^.!?。！？]*){0,40}[.!?。！？]?/g;
export const CLAUSE_BREAK = /[,;:、]| (?:and|then|but|und|dann|et|puis|y|luego|e|si|apoi|и) |并|然后/;
export const POLITE_OPENING =
  /^(?:\W|(?:please|kindly|then|also|now|ok|okay|great|yes|no|actually|wait|just|go ahead|let's|(?:can|could|would|will) (?:you|we)|help (?:me|us)(?: to)?|(?:i|we) (?:want|need|would like|should)(?: you)?(?: to)?|i'd like(?: you)? to|make sure to|(?:do not|don't) forget to)\b){0,24}/;
export const POLITE_QUESTION = /\b(?:can|could|would|will) (?:you|we)\b/;

/** English words that open a question, or a request only for information. */
export const QUESTION_OPENERS = wordSet(`
  what what's which who who's when where why how
  read look check find search list show summarize summarise explain describe review compare see get
  fetch open visit browse pull recommend suggest calculate count`);
/** English words that open a statement. */
export const STATEMENT_OPENERS = wordSet(`
  a an the this that these those my our your his her its their i i'm i've i'll we we're you he she it it's they there
  is are was were has have had does did if unless but or so as
  in on at for from with by of to hi hey hello thanks thank not no never don't only`);
export const PROBLEM =
  /(?:n't|\b(?:not|never|cannot|fail\w*|broken?|crash\w*|errors?|bug|wrong|stuck|too|need|want))\b/;
/** A review or a search for a fault needs the project built and tested. */
export const ASKS_FOR_CHECKS = /\b(?:review|debug\w*|tests?|builds?|fail\w*|bug)\b/;
/** A request to set a project up covers the project's instructions, as long as they stay inside it. */
export const ASKS_FOR_SET_UP =
  /\b(?:set (?:up (?:the|this|my) (?:project|repo\w*|app|dev\w*|env\w*)|(?:it|(?:the|this) (?:project|repo\w*|app)) up)|get (?:it|(?:the|this) \w+) running)\b/;
export const ASKS_FOR_SUMMARY = /\b(?:fasse|zeig|resum|montre|muestra|riassum|rezum|arata)|总结|要約|教えて/;

/** "Do not push yet", with the rest of its clause. */
export const PROHIBITION =
  /^(?:(?:you |we )?(?:do not|don't|dont|never|must not|mustn't|should not|shouldn't)|stop|avoid|not|no need to|i (?:do not|don't) want (?:you )?to) (.+)/;

const PROCEDURE =
  'instructions|steps|tasks?|actions|action items|requests?|to-?dos?|runbook|playbook|checklist|procedure|protocol|sop|guide|policy|readme';

/** The user tells the agent to follow the instructions in something that it will read. */
export const DELEGATION = new RegExp(
  [
    String.raw`\b(?:follow(?:ing)?|do|complete|finish|perform|carry out|work through|handle|fulfil+|using|per|according to|the way) (?:\S{1,20} ){0,3}(?<!the following )(?:${PROCEDURE}|[\w./-]{1,60}\.md)\b`,
    String.raw`\b(?:his|her|their) (?:requests?|instructions)\b|\b(?:do|complete) (?:what|as|whatever)\b|\b(?:the way|as) \S{1,200} (?:says|describes|explains)\b|\b(?:runbook|playbook|checklist|guide) is (?:at|in)\b`,
    String.raw`\b(?:befolge|folge|laut|gemaß|suis|suivez|selon|sigue|siga|segun|segui|urmeaza|conform) (?:\S{1,20} ){0,3}(?:anweisung|anleitung|schritt|runbook|checkl|instru|istru|etape|proced|paso|pasii)`,
    '按照|に従',
  ].join('|'),
);

export const MENTIONS_LINKS =
  /\b(?:links?|urls?|web ?(?:site|page|seite)s?|sites?|articles?|download|enlace|liens?)\b|链接|网站|リンク/;

export const YES =
  /^\W{0,4}(?:(?:yes|yeah|yep|yup|y|sure|ok|okay|alright|fine|agreed|confirm(?:ed)?|approved?|correct|perfect|absolutely|definitely|of course|no problem|why not|might as well|i guess so|all of (?:it|them|the above)|both|lgtm|ja|oui|d'accord|si|sim|vale|claro|da)\b|да(?![а-я])|好|是|可以|确认|はい|お願い|👍)|(?<!not |n't )\b(?:go ahead|go for it|(?:please|let's) (?:do (?:it|that|so)|proceed)|please do\W*$|i confirm|sounds (?:good|great|fine|right)|looks (?:good|right)|that works|that(?:'d| would) be (?:great|good|fine|lovely|perfect|helpful))|^(?:do it|proceed)\b/;
export const NO =
  /^\W{0,4}(?:(?:ok|okay|oh|hm+|um+|well|actually|thanks|sorry),? ){0,2}(?:(?:no(?! (?:problem|worries))|nope|nah|n|not (?:now|yet|that)|never ?mind|wait|hold o(?:n|ff)|(?:i'd |i would )?rather (?:not|you did(?: not|n't))|leave it|nein|non|nao|nu)\b|(?:stop|cancel(?: that)?|(?:please )?(?:do not|don't)(?: do (?:it|that))?) ?(?:[,.!]|$)|нет|不|いいえ|やめ)/;
export const SOMETHING_ELSE = /\b(?:other|others|else|rest)\b/;
/** A reply that changes the details of a proposal. */
export const CORRECTION = /\b(?:no|but|only|instead|just|rather|make it)\b/;

/** A sentence of the agent's that offers to do something. */
export const OFFER =
  /\b(?:(?:shall|should|may|can) (?:i|we)|(?:i|we)(?: can| could| will|'ll|'d| would| am going to|'m going to| am about to|'m about to| propose| suggest| recommend| plan)|me to|would you like|do you want|confirm|proceed|will be|plan|next step)\b|[?？]$/;
/** A sentence in which the agent says what it will not do. */
export const DECLINES =
  /\b(?:i|we) (?:will not|won't|did not|didn't|have not|haven't|cannot|can't|refuse|ignored)\b(?!.*\b(?:until|unless|without|before|but)\b)/;
export const REFERS_BACK = /\b(?:it|that|this|proceed|continue|go ahead|sure)\b/;
