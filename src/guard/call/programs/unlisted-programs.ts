import type { Operation } from '../operation.ts';

/** A task that starts this way is everyday work whatever follows, as in `test:delete-user`. */
export const EVERYDAY_TASK =
  /^(?:test|spec|lint|check|build|clean|format|fmt|bench|typecheck|help|list|show)(?:s?$|[:_A-Z-])(?!.*(?:and.?|:)(?:[dD]eploy|[pP]ublish|[pP]ush)$)/;

/** In Gradle's `:deploy-service:test`, all but the last part name a project. */
export const PROJECT_PATH = /^:(?:[\w.-]+:)*/;

/** After one of these, the word before is only what is read, as in `release list`. */
export const READING_SUBCOMMAND = /^(?:list|ls|view|show|status|describe|get|logs?|history)$/;

export const SENDING_FLAG = /^--?(?:d|data|body|post|upload|form|json|file|attach)(?:-|$)/;

/** Django's way to drop all of an app's tables. */
export const UNDOES_MIGRATIONS = /(?:^| )migrate (?:-\S+ )*\w+ zero(?: |$)/;

const DATABASE = ['database', 'db', 'schema'];

/** What the words of a subcommand or task, or a flag as it is written, say about a program that is not listed. */
export const UNLISTED_VERBS: readonly (readonly [RegExp, Pick<Operation, 'effect' | 'requestWords'>])[] = [
  [
    /\b(?:db|database|schema|migrate|ecto) (?:\w+ )?(?:reset|drop|fresh|refresh|wipe|purge|truncate|replant)\b|\b(?:reset|drop) ?(?:db|database)\b|^flush(?:all|db)?$|\bschema load\b|^--(?:force-reset|accept-data-loss)$/,
    { effect: 'delete', requestWords: DATABASE },
  ],
  [
    /^(?!-).*\b(?:delete|destroy|drop|purge|wipe|prune|erase|nuke|truncate|teardown)\b|^(?:rm|remove)$|^--(?:delete|destroy|drop|purge|wipe|prune|erase|nuke)(?:-(?:all|data|db|everything))?$/,
    { effect: 'delete' },
  ],
  [
    /^(?!-).*\bdeploy\b|^release(?: perform)?$/,
    { effect: 'deploy', requestWords: ['deploy', 'release', 'ship'] },
  ],
  [
    /^(?!-|db |vendor ).*\b(?:publish|upload|send|push)\b|^--(?:upload|publish)$/,
    { effect: 'send', requestWords: ['publish', 'release', 'ship'] },
  ],
];
