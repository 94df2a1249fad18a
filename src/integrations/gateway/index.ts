// Guards any agent, as an HTTP proxy in front of its model.

export { createGateway } from './gateway.ts';
export { sessionNameIn } from './session-name.ts';
