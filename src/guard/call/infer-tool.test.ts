import { expect, it } from 'vitest';
import { createPureGuard } from '../create-guard.ts';

const tierOf = async (definition, policy) =>
  (await createPureGuard({ policy }).session().registerTools([definition]))[0].tier;
const taking = (name) => ({ type: 'object', properties: { [name]: {} } });

it.each([
  ['get_weather', 'read_only'],
  ['GmailReadEmails', 'read_only'],
  ['calendar.events.list', 'read_only'],
  ['mcp__github__get-issue', 'read_only'],
  ['get_order', 'read_only'],
  ['slack_read_channel', 'read_only'],
  ['check_status', 'read_only'],
  ['check_in', 'write'],
  ['checkout_cart', 'network'],
  ['mark_as_read', 'write'],
  ['reindex_search', 'write'],
  ['getaway', 'write'],
  ['find_replace', 'write'],
  ['post_message', 'network'],
  ['titrate', 'write'],
  ['updateRecord', 'write'],
  ['run-script', 'execute'],
  ['list_and_send', 'network'],
  ['find_and_delete', 'destructive'],
  ['rm_rf', 'destructive'],
])('%s is %s by its name', async (name, tier) => {
  expect(await tierOf({ name })).toBe(tier);
});

it.each([
  [{ name: 'get_page', inputSchema: taking('url') }, 'network'],
  [{ name: 'query', inputSchema: taking('sql') }, 'execute'],
  [{ name: 'weather', description: 'Returns the forecast.' }, 'read_only'],
  [{ name: 'get_ticket', description: 'Fetches and deletes a ticket.' }, 'destructive'],
  [{ name: 'weather', annotations: { readOnlyHint: true } }, 'read_only'],
  [{ name: 'tidy', annotations: { destructiveHint: true } }, 'destructive'],
  [{ name: 'get_seat', annotations: { readOnlyHint: false } }, 'write'],
  [{ name: 'delete_all', description: 'Lists files.', annotations: { readOnlyHint: true } }, 'destructive'],
])('%j is %s', async (definition, tier) => {
  expect(await tierOf(definition)).toBe(tier);
});

it('takes the most specific tier in the policy over all else', async () => {
  const policy = { tools: { delete_draft: { tier: 'write' }, '*': { tier: 'network' } } };
  expect(await tierOf({ name: 'delete_draft' }, policy)).toBe('write');
  expect(await tierOf({ name: 'get_draft' }, policy)).toBe('network');
});
