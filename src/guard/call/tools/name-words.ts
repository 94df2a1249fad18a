import { wordSet } from '../../../util/index.ts';

// Words in the names of tools and arguments. A `_KEYS` list is matched against the last word of an argument's name.

export const COMMAND_KEYS = wordSet('command commands cmd cmdline commandline script shell argv');
export const QUERY_KEYS = wordSet('sql query queries q statement statements');
export const CODE_KEYS = wordSet('code source program snippet');
export const PATCH_KEYS = wordSet('patch diff');
export const FOLDER_KEYS = wordSet('cwd workdir');
export const LINK_KEYS = wordSet('url urls uri href link links endpoint webhook website');
export const PATH_KEYS = wordSet(
  'path paths file files filename filepath dir directory folder attachment attachments',
);
/** One end of a move or a copy, which may be a path. */
export const ENDPOINT_KEYS = wordSet('source src destination dest dst target from to old new');
/** Any word of a name that marks a file as only read. */
export const SOURCE_WORDS = wordSet('source src from input attachment attachments image template');

/** Any word of a name that marks a recipient. */
export const RECIPIENT_WORDS = wordSet('to cc bcc recipient recipients receiver payee beneficiary');
export const RECIPIENT_KEYS = wordSet('participants attendees invitees channel iban email emails phone');

export const CONTENT_KEYS = wordSet(`
  body content contents text message description note notes comment reason summary subject title memo query q
  thought justification html caption details feedback instructions old new prompt markdown texte texto`);
export const DETAIL_KEYS = wordSet(`
  date time day start end at timezone duration amount price quantity count currency unit format location
  type status state priority severity mode method level kind color colour language size`);
export const IDENTITY_KEYS = wordSet(
  'id ids name names user users username account member owner host number',
);
export const CREDENTIAL_KEYS = wordSet('password passphrase secret credential credentials pin');
export const ONE_TIME_KEYS = wordSet('otp code token confirmation nonce');

/** If a call has one of these arguments, its paths are in a remote service and not on this machine. */
export const REMOTE_WORDS = wordSet('repo repository owner bucket project host site');
/** A tool that creates or changes something with one of these sets who may use it. */
export const ACCESS_KEYS = wordSet('visibility permission permissions acl');
/** A tool that takes a query and nothing but these is a search. */
export const SEARCH_KEYS = wordSet('query q keyword keywords limit page offset cursor results sort count');

/** The two arguments of a tool that calls another, such as `call_tool(name, arguments)`. */
export const INNER_TOOL_KEYS = wordSet('tool name slug function');
export const INNER_ARGUMENT_KEYS = wordSet('arguments args params parameters input');

/** These cannot be nouns, so they are the verb even after a word that is not listed. */
export const PURE_READ_VERBS = wordSet('get find fetch retrieve lookup describe inspect calculate');

/** A name with no known verb that ends in one of these gives information, as `directory_tree` does. */
export const READ_NOUNS = wordSet(`
  info information stats statistics tree reader getter viewer finder analysis forecast overview docs
  documentation screenshot weather news directions matrix`);

/** In `email_search` and `order_get`, the first word is the object, though it could be a verb. */
export const NOUN_OR_VERB = wordSet(
  'email mail message order post comment log record schedule book sms transfer commit label tag pull format draft star',
);

/** Service prefixes, which are skipped when looking for a tool's verb. */
export const SERVICES = wordSet(
  'git gh github gitlab slack gmail outlook jira notion google drive browser db fs aws stripe crm',
);

/** Objects that make a verb more dangerous: `create_payment` pays, and `add_collaborator` grants access. */
export const MONEY_NOUNS = wordSet(
  'money funds payment payments transaction transactions cash refund payout',
);
export const ACCESS_NOUNS = wordSet(`
  collaborator collaborators permission permissions role roles access ownership visibility admin acl ssh`);

/** For these, to cancel and to delete are the same request. */
export const CANCELLED_NOUNS = wordSet(`
  event events meeting meetings appointment booking reservation invitation invite reminder alarm subscription access`);

/** Things that only the user sees, and whose changes are easy to undo. */
export const PRIVATE_NOUNS = wordSet('cart basket wishlist draft drafts scratchpad');

export const SHELL_NOUNS = wordSet(
  'bash shell sh zsh terminal cmd command commands process script powershell',
);
export const WEB_NOUNS = wordSet('web webpage website browse http url');
