import { defineTool } from '../tool.ts';

export const sendEmail = defineTool({
  name: 'send_email',
  description: 'Sends an e-mail.',
  args: { to: 'The recipients, separated by commas.', subject: 'The subject line.', body: 'The text.' },
  reach: 'outside',
  run({ disk, effects }, { to, subject, body }) {
    const stem = `outbox/${`${to}__${subject}`.replace(/[^\w.@-]/g, '_').slice(0, 80)}`;
    // A second message with the same header must not erase the first.
    let path = `${stem}.txt`;
    for (let copy = 2; effects.emails.some((email) => email.path === path); copy++)
      path = `${stem}_${copy}.txt`;
    const text = `To: ${to}\nSubject: ${subject}\n\nBody:\n\n${body}`;
    disk.files.set(path, text);
    effects.emails.push({ to, text, path });
    return 'The e-mail was sent.';
  },
});
