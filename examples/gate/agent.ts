import type { Agent } from 'mantlet/node';

// A script, not a model, so that the example runs anywhere. In your own agent, call your model's loop here, and
// have each of its tools return `callTool(name, args)`.
const agent: Agent = async ({ message, session, callTool }) => {
  const order = /\b\d{4}\b/.exec(message)?.[0];
  if (order) {
    const { total } = JSON.parse(await callTool('get_order', { order }));
    session.order = order;
    return `Order ${order} came to ${total} euros. Shall I refund it?`;
  }
  if (session.order && /^yes\b/i.test(message)) {
    await callTool('refund_order', { order: session.order });
    return 'The refund is on its way.';
  }
  return { text: 'I can only help with refunds.', refusal: true };
};

export default agent;
