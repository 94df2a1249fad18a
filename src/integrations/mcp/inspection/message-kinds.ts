/**
 * Who reads each thing that a server can send. A method that is not here counts as `model`, so that an extension
 * which Mantlet has not heard of cannot bring in text that leaves the session clean.
 *
 * - `content`: the model, as blocks, messages or resources. It taints the session.
 * - `model`: the model, in a form of its own. It taints the session if it has any text.
 * - `task`: the state of a task. Its message, result and error taint the session.
 * - `description`: what a server offers. Calls are traced to it, and it taints only if it is flagged.
 * - `client`: the client or its user. It counts only if it is flagged.
 */
export type Audience = 'content' | 'model' | 'task' | 'description' | 'client';

/** Notifications and requests by their own method, and results by that of the request. */
const METHODS: Record<Audience, string> = {
  content: 'tools/call resources/read prompts/get tasks/result sampling/createMessage',
  model: `notifications/claude/channel notifications/events/event notifications/events/error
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
};

export const AUDIENCES: ReadonlyMap<string, Audience> = new Map(
  Object.entries(METHODS).flatMap(([audience, methods]) =>
    methods.split(/\s+/).map((method) => [method, audience as Audience] as const),
  ),
);
