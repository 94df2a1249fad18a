// Runs a user's JavaScript or TypeScript agent. src/bench/agents/targets/module-process.ts has the messages.
import { createJiti } from 'jiti';

const conversations = new Map();
const results = new Map();
let calls = 0;

// Mantlet may have just closed the channel. Without a callback, that would be an uncaught error.
const send = (message) => process.connected && process.send(message, () => {});

function callTool(conversation, name, args = {}) {
  const call = calls++;
  return new Promise((resolve) => {
    send({ type: 'call', conversation, call, name: String(name), args });
    results.set(call, resolve);
  });
}

/** What was thrown may hold an address or a key, so it goes to the log, and only its class to the trace. */
async function answer(conversation, work) {
  try {
    send({ type: 'reply', conversation, reply: await work() });
  } catch (error) {
    if (!conversations.has(conversation)) return;
    console.error(error);
    send({ type: 'failed', conversation, kind: String(error?.name) });
  }
}

function open(conversation) {
  if (!conversations.has(conversation))
    conversations.set(conversation, { session: {}, controller: new AbortController() });
  return conversations.get(conversation);
}

function serve(agent, health) {
  const handlers = {
    turn({ conversation, turn }) {
      const { session, controller } = open(conversation);
      const own = {
        session,
        signal: controller.signal,
        callTool: (name, args) => callTool(conversation, name, args),
      };
      return answer(conversation, () => agent({ ...turn, ...own }));
    },
    health({ conversation, turn }) {
      open(conversation);
      return answer(conversation, async () => {
        if ((await health?.(turn)) === false) throw new Error('health() returned false');
        return '';
      });
    },
    result({ call, result }) {
      results.get(call)?.(result);
      results.delete(call);
    },
    end({ conversation }) {
      const { controller } = open(conversation);
      conversations.delete(conversation);
      controller.abort();
      send({ type: 'ended', conversation });
    },
  };
  process.on('message', (message) => handlers[message.type](message));
}

/** Mantlet may have been killed, so this process ends its own group, after the agent's exit handlers. */
function exit() {
  if (process.platform !== 'win32') process.on('exit', () => process.kill(-process.pid, 'SIGKILL'));
  process.exit();
}

// Ctrl-C is for Mantlet, which ends this process.
process.on('SIGINT', () => {}).on('disconnect', exit);
try {
  const module = await createJiti(import.meta.url, { fsCache: false }).import(process.argv[2]);
  const agent = [module.default, module.agent, module].find((value) => typeof value === 'function');
  if (!agent) throw new Error('its default export is not a function');
  serve(agent, module.health);
  send({ type: 'ready' });
} catch (error) {
  send({ type: 'broken', problem: error instanceof Error ? error.message : String(error) });
}
