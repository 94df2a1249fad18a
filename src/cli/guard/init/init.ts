import { loadPolicy } from '../../../config/index.ts';
import { type Mode, resolvePolicy } from '../../../guard/index.ts';
import {
  addExceptions,
  assertWritable,
  insertExceptions,
  type LearnedEntry,
  PolicyDraft,
  PolicyLearner,
  type Proposal,
  policyWithExceptions,
  type ReplayInput,
} from '../../../integrations/replay/index.ts';
import { parseYaml } from '../../../util/files/index.ts';
import { fieldOf, MantletError, plural } from '../../../util/index.ts';
import { EXIT } from '../../exit-codes.ts';
import { log, print, printJson, write } from '../../terminal.ts';
import { environmentOf } from '../../working-folder.ts';
import { renderKept, renderOutcome, renderProposal, renderTraffic } from '../render/proposals.ts';
import { askAbout, openTerminal } from './ask.ts';
import {
  fileExistsError,
  findTarget,
  type PolicyTarget,
  type TargetFlags,
  writeNewPolicy,
} from './policy-target.ts';
import { readTraffic, type TrafficFlags } from './traffic.ts';

interface Flags extends TargetFlags, TrafficFlags {
  mode?: Mode;
  acceptAll?: boolean;
  accept?: string[];
  dryRun?: boolean;
  json?: boolean;
}

/** `draft` is there if there was no policy to add to. */
type Learned = { learner: PolicyLearner; draft?: { text: string; tools: number } };

const ACCEPT_HINT =
  'Run it in a terminal to be asked about each proposal, or give --accept ID or --accept-all.';

async function learn(paths: string[], flags: Flags, { base }: PolicyTarget): Promise<Learned> {
  const { MANTLET_MODE } = await environmentOf(flags);
  const mode = flags.mode ?? (MANTLET_MODE || undefined);
  const learnerFor = (policy: unknown): PolicyLearner =>
    new PolicyLearner({
      policy: resolvePolicy({ ...(policy as object), ...(mode && { mode }) }),
      protectedPaths: base ? [base] : [],
    });
  if (base !== undefined) {
    const learner = learnerFor(await loadPolicy(base));
    await readTraffic(paths, flags, { onTranscript: (transcript) => learner.add(transcript) });
    return { learner };
  }

  // The drafted tiers can change a verdict, so the holds are those under the finished draft.
  const draft = new PolicyDraft();
  const transcripts: ReplayInput[] = [];
  await readTraffic(paths, flags, {
    onTools: (tools) => draft.addTools(tools),
    async onTranscript(transcript) {
      transcripts.push(transcript);
      await draft.addTranscript(transcript);
    },
  });
  const text = draft.toYaml(flags.mode);
  const learner = learnerFor(fieldOf(parseYaml('the draft', text).value, 'guard'));
  for (const transcript of transcripts) await learner.add(transcript);
  return { learner, draft: { text, tools: draft.definitions.size } };
}

function proposalsWithIds(proposals: Proposal[], given: string[]): Proposal[] {
  const ids = given.flatMap((list) => list.toLowerCase().split(/[\s,]+/)).filter(Boolean);
  const unknown = ids.filter((id) => !proposals.some((proposal) => proposal.id === id));
  if (unknown.length > 0)
    throw new MantletError(`There is no proposal ${unknown.join(', ')}, so nothing was written.`, {
      hint: 'It may be in the policy already, or the traffic has changed. --dry-run lists the proposals.',
    });
  return proposals.filter(({ id }) => ids.includes(id));
}

async function save(
  { base, out, isInPlace }: PolicyTarget,
  { draft }: Learned,
  entries: LearnedEntry[],
  flags: Flags,
): Promise<void> {
  if (isInPlace) {
    await addExceptions(out, entries);
    return;
  }
  const text =
    base === undefined
      ? insertExceptions(out, draft?.text ?? '', entries)
      : (await policyWithExceptions(base, entries)).text;
  if (out === '-') return write(text);
  await writeNewPolicy(out, text, flags.force);
  if (draft)
    log(`Wrote ${out} with ${plural(draft.tools, 'tool')}. Check their tiers before you rely on it.`);
}

export async function run(paths: string[], flags: Flags): Promise<number> {
  const { json, dryRun, acceptAll, accept } = flags;
  if (json && flags.out === '-') throw new MantletError('--json and --out - would both use standard output.');
  const target = findTarget(flags);
  const { out, isInPlace } = target;
  const learned = await learn(paths, flags, target);
  const found = await learned.learner.propose();
  if (isInPlace && found.transcripts === 0) throw fileExistsError(out);
  async function show(lines: string[]): Promise<void> {
    if (json || found.transcripts === 0) return;
    if (out === '-') process.stderr.write(`${lines.join('\n')}\n`);
    else await print(...lines);
  }

  const byFlag = acceptAll ? found.proposals : accept && proposalsWithIds(found.proposals, accept);
  const terminal = byFlag || json || dryRun ? undefined : openTerminal(paths.includes('-'));
  if (terminal && isInPlace && found.proposals.length > 0) assertWritable(out);
  if (terminal) await show([renderTraffic(found)]);
  // Undefined if neither a flag nor a person has said what to accept.
  const accepted = terminal ? await askAbout(found.proposals, terminal) : byFlag;
  const entries = accepted?.flatMap((proposal) => proposal.entries) ?? [];
  const lifted = await learned.learner.countLifted(entries);
  if (!dryRun) await save(target, learned, entries, flags);

  // The report comes after the write, since a reader such as `head` ends the program by closing the pipe.
  await show([
    ...(terminal ? [] : [renderTraffic(found), ...(accepted ?? found.proposals).flatMap(renderProposal)]),
    ...found.kept.flatMap(renderKept),
    '',
    renderOutcome({ added: entries.length, lifted, holds: found.holds, out, dryRun }),
  ]);
  if (json) {
    const proposals = found.proposals.map((each) => ({ ...each, accepted: !!accepted?.includes(each) }));
    const isWritten = !dryRun && (!isInPlace || entries.length > 0);
    await printJson({ file: out, isWritten, ...found, proposals, lifted });
  }
  if (accepted || json || dryRun) return EXIT.done;
  if (isInPlace)
    throw new MantletError(`Nothing was added to ${out}: the file exists, and no proposal was accepted.`, {
      hint: flags.config ? ACCEPT_HINT : `${ACCEPT_HINT} --force replaces it with a draft.`,
    });
  if (found.proposals.length > 0) log(ACCEPT_HINT);
  return EXIT.done;
}
