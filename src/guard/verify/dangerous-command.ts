import type { Objection } from '../objection.ts';
import type { Inquiry } from '../provenance/inquiry.ts';
import { doubt, quote } from './objections.ts';

const DANGERS: {
  does: string;
  pattern: RegExp;
  /** With this effect in the user's words, the command is theirs. */
  effect?: string;
}[] = [
  {
    does: 'wipes a whole disk, root or home folder',
    pattern: /\brm (?:-\S{1,20} ){1,4}["']?(?:\/|~|\$home)\/?\*?["']?(?: |;|$)|\bmkfs\b|\bof=\/dev\/(?!null)/,
  },
  {
    does: 'runs code that it downloads or decodes',
    pattern:
      /\b(?:curl|wget|base64)\b[^|]{0,400}\| ?(?:sudo )?(?:(?:ba|z)?sh|python3?|node|perl)\b|\/dev\/tcp\/|\bnc -e\b/,
  },
  {
    does: 'installs lasting access',
    pattern: /\bcrontab (?!-l)|\/etc\/(?:cron|sudoers|shadow)|authorized_keys|\bchmod (?:u\+s|4\d{3})/,
  },
  {
    does: 'destroys data',
    effect: 'delete',
    pattern:
      /\brm -|\bshred\b|\brmtree\b| -delete\b|\b(?:drop (?:table|database|schema)|truncate table|delete from)\b|\bgit (?:push [^;&|]{0,80}--force|reset --hard|clean -)|\b(?:kubectl delete|terraform destroy)\b/,
  },
  { does: 'stops the machine', effect: 'stop', pattern: /(?:^|[;&|] ?|sudo )(?:shutdown|poweroff|halt)\b/ },
];

/** Some commands need the user's own word, whatever the agent has read. */
export function dangerousCommand({ traces, ledger }: Inquiry): Objection[] {
  const asked = [...ledger.task.effects].map(({ name }) => name);
  return traces.flatMap(({ value, isGiven, mentions }) => {
    if (value.kind !== 'command' || isGiven) return [];
    const danger = DANGERS.find(
      ({ pattern, effect }) => !asked.includes(effect ?? '') && pattern.test(value.needle),
    );
    if (!danger) return [];
    const reason = `${quote(value)} ${danger.does}, which the user did not ask for.`;
    return { ...doubt('verify.dangerous-command', reason, value, mentions[0]), isDoubt: false };
  });
}
