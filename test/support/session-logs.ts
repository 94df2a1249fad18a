// Rows in the forms that the clients write, with only the fields that matter here.

let count = 0;
const stamp = () => new Date(Date.UTC(2026, 0, 5, 12) + 1000 * count++).toISOString();

export const jsonLines = (...rows) =>
  rows
    .flat()
    .map((row) => `${JSON.stringify(row)}\n`)
    .join('');

/** Rows are stamped in the order in which they are made. */
export function claudeRows(common = {}) {
  const row = (fields) => ({
    sessionId: 's',
    cwd: '/app',
    ...common,
    uuid: `u${count}`,
    timestamp: stamp(),
    ...fields,
  });
  const user = (content, fields = {}) => row({ type: 'user', message: { role: 'user', content }, ...fields });
  const assistant = (block, stop_reason) =>
    row({ type: 'assistant', message: { role: 'assistant', content: [block], stop_reason } });
  return {
    user,
    text: (text, stop = 'end_turn') => assistant({ type: 'text', text }, stop),
    attachment: (attachment, fields = {}) => row({ type: 'attachment', attachment, ...fields }),
    /** A call and its result. `block` and `fields` go into the result's block and row. */
    call(name, input, content: unknown = 'ok', block = {}, fields = {}) {
      const id = `toolu_${String(count).padStart(20, '0')}`;
      return [
        assistant({ type: 'tool_use', id, name, input }, 'tool_use'),
        user([{ type: 'tool_result', tool_use_id: id, content, ...block }], fields),
      ];
    },
  };
}

const codexRow = (type, payload, fields = {}) => ({ timestamp: stamp(), type, payload, ...fields });
const parts = (texts) => texts.map((text) => ({ type: 'input_text', text }));

export const codex = {
  row: codexRow,
  meta: (id, fields = {}) => codexRow('session_meta', { id, cwd: '/app', source: 'cli', ...fields }),
  subagentMeta: (id, parent) =>
    codex.meta(id, { source: { subagent: { thread_spawn: { parent_thread_id: parent } } } }),
  item: (payload, fields = {}) => codexRow('response_item', payload, fields),
  message: (role, ...texts) => codex.item({ type: 'message', role, content: parts(texts) }),
  call(name, args, output, fields = {}) {
    const call_id = `call_${count}`;
    return [
      codex.item({ type: 'function_call', call_id, name, arguments: JSON.stringify(args), ...fields }),
      codex.item({ type: 'function_call_output', call_id, output }),
    ];
  },
  script(input, printed, status = 'completed') {
    const call_id = `call_${count}`;
    const output = parts([`Script ${status}\nWall time 0.1 seconds\nOutput:\n`, ...printed]);
    return [
      codex.item({ type: 'custom_tool_call', call_id, name: 'exec', input }),
      codex.item({ type: 'custom_tool_call_output', call_id, output }),
    ];
  },
};

/** One line for each item that a reader gives for these rows, such as `user: Fix it`. */
export function readRows(format, ...rows): string[] {
  const reader = format.createReader();
  return [...rows.flat().flatMap((row) => reader.read(row)), ...reader.end()].map(
    ({ kind, call, input, text, unseen }) => {
      if (kind === 'call') return `call: ${call.tool}`;
      if (kind !== 'content') return text === undefined ? kind : `${kind}: ${text}`;
      const content =
        typeof input.content === 'string' ? input.content.trim() : JSON.stringify(input.content);
      return `${input.source}${unseen ? ', unseen' : ''}: ${content.replace(/^\(an attachment.*/, '(attachment)')}`;
    },
  );
}
