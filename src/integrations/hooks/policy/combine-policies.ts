import { type ArgumentLimits, matchesWildcard, type ResolvedPolicy } from '../../../guard/index.ts';
import { canonicalJson, distinct, isRecord, keysOf } from '../../../util/index.ts';

type Tools = ResolvedPolicy['tools'];
type AccessList = ResolvedPolicy['paths'];

/** A trusted project's lists add to the user's, and any other setting that it changes from the default wins. */
export function mergePolicies<Value>(user: Value, project: Value, defaults: Value | undefined): Value {
  if (Array.isArray(user) && Array.isArray(project) && Array.isArray(defaults))
    return distinct([...user, ...project]) as Value;
  if (!isRecord(user) || !isRecord(project))
    return project === undefined || project === defaults ? user : project;
  const entries = distinct([...Object.keys(user), ...Object.keys(project)]).map((key) => [
    key,
    mergePolicies(user[key], project[key], isRecord(defaults) ? defaults[key] : undefined),
  ]);
  return Object.fromEntries(entries);
}

const STRICTNESS = { allow: 0, trace: 1, ask: 2, deny: 3 };

function tightenList(user: AccessList, project: AccessList): AccessList {
  const isStricter = STRICTNESS[project.otherwise] > STRICTNESS[user.otherwise];
  const otherwise = isStricter ? project.otherwise : user.otherwise;
  return { allow: user.allow, deny: distinct([...user.deny, ...project.deny]), otherwise };
}

/** The limit, unless one of the user's is stricter. */
function atMost(limit: number | undefined, others: (number | undefined)[]): number | undefined {
  return others.some((other) => limit !== undefined && other !== undefined && other < limit)
    ? undefined
    : limit;
}

/** `oneOf` is left out, because a denial quotes its values, and the model would take them for the guard's words. */
function tighterLimits({ min, max, maxLength }: ArgumentLimits, others: ArgumentLimits[]) {
  return {
    min: others.some((other) => min !== undefined && (other.min ?? min) > min) ? undefined : min,
    max: atMost(
      max,
      others.map((other) => other.max),
    ),
    maxLength: atMost(
      maxLength,
      others.map((other) => other.maxLength),
    ),
  };
}

const mayOverlap = (a: string, b: string): boolean =>
  matchesWildcard(a, b) || matchesWildcard(b, a) || (a.includes('*') && b.includes('*'));

/** A longer pattern overrides a shorter, so a project's entry keeps only what loosens no entry that it may override. */
function tighterTools(user: Tools, project: Tools): Tools {
  const entries = Object.entries(project).map(([name, { verdict, maxCalls, args = {} }]) => {
    const others = Object.entries(user).flatMap(([pattern, entry]) =>
      mayOverlap(pattern, name) ? entry : [],
    );
    const isStricter =
      verdict === 'deny' || (verdict === 'ask' && others.every((other) => other.verdict !== 'deny'));
    const limits = Object.entries(args).map(([argument, given]) => [
      argument,
      tighterLimits(
        given,
        others.flatMap((other) => other.args?.[argument] ?? []),
      ),
    ]);
    const entry = {
      verdict: isStricter ? verdict : undefined,
      maxCalls: atMost(
        maxCalls,
        others.map((other) => other.maxCalls),
      ),
      args: limits.length > 0 ? Object.fromEntries(limits) : undefined,
    };
    return [Object.keys(user).find((key) => key.toLowerCase() === name.toLowerCase()) ?? name, entry];
  });
  // A key whose value is undefined would override the user's setting.
  return JSON.parse(JSON.stringify(Object.fromEntries(entries)));
}

/** The user's policy, with only those of a project's settings that hold more calls. */
export function tightenPolicy(user: ResolvedPolicy, project: ResolvedPolicy): ResolvedPolicy {
  return {
    ...user,
    mode: project.mode === 'strict' ? 'strict' : user.mode,
    tools: mergePolicies(user.tools, tighterTools(user.tools, project.tools), {}),
    // A confidential source may be sent confidential data, so one more could receive that of the user's.
    confidentialSources: (user.confidentialSources.length > 0 ? user : project).confidentialSources,
    destinations: tightenList(user.destinations, project.destinations),
    paths: tightenList(user.paths, project.paths),
    commands: { ...user.commands, deny: distinct([...user.commands.deny, ...project.commands.deny]) },
  };
}

/** The top-level keys in which two policies differ. */
export function differingKeys(a: ResolvedPolicy, b: ResolvedPolicy): string[] {
  return keysOf(a).filter((key) => canonicalJson(a[key]) !== canonicalJson(b[key]));
}
