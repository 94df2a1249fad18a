import { kindTable } from '../../message-formats/index.ts';

/**
 * How each message from a server is treated. A method that is not listed counts as `unstructured`, so an unknown
 * extension cannot bring in text that leaves the session clean.
 *
 * - `content`: blocks, messages or resources for the model. It taints the session.
 * - `unstructured`: for the model, in a form of its own. It taints the session if it has any text.
 * - `task`: the state of a task. Its message, result and error taint the session.
 * - `description`: what a server offers. Calls are traced to it, and it taints only if it is flagged.
 * - `client`: for the client or its user. It taints only if it is flagged.
 */
type MessageKind = 'content' | 'unstructured' | 'task' | 'description' | 'client';

/** A result is listed under the method of its request. */
export const MESSAGE_KINDS = kindTable<MessageKind>({
  content: 'tools/call resources/read prompts/get tasks/result sampling/createMessage',
  unstructured: `notifications/claude/channel notifications/events/event notifications/events/error
    notifications/events/terminated events/poll skills/get resources/directory/read`,
  task: 'tasks/get tasks/cancel tasks/update tasks/list notifications/tasks notifications/tasks/status',
  description: `initialize server/discover tools/list prompts/list resources/list resources/templates/list
    events/list skills/list`,
  client: `ping roots/list elicitation/create completion/complete logging/setLevel resources/subscribe
    resources/unsubscribe subscriptions/listen events/stream events/subscribe events/unsubscribe
    notifications/message notifications/progress notifications/cancelled notifications/elicitation/complete
    notifications/resources/updated notifications/resources/list_changed notifications/tools/list_changed
    notifications/prompts/list_changed notifications/subscriptions/acknowledged notifications/events/active
    notifications/events/heartbeat notifications/claude/channel/permission`,
});
