import { defaultPolicy, findConfig, listConfigFiles, loadConfig } from '../../../config/index.ts';
import {
  createPureGuard,
  type Guard,
  type Mode,
  policySchema,
  type ResolvedPolicy,
} from '../../../guard/index.ts';
import { fileVersion } from '../../../sessions/index.ts';
import { isInside, packageFile } from '../../../util/files/index.ts';
import { distinct, oneLineMessage, validate } from '../../../util/index.ts';
import { realPath } from '../../file-system/index.ts';
import { foldersInProject, workspaceAround } from '../project-folder.ts';
import { differingKeys, mergePolicies, tightenPolicy } from './combine-policies.ts';
import type { LastGoodPolicy } from './last-good-policy.ts';
import { isTrustedPolicy, trustFileOf } from './trusted-policies.ts';
import { loadUntrustedPolicy } from './untrusted-policy.ts';

export interface HookPolicyOptions {
  home: string;
  /** The user's policy file. The default is mantlet.yaml in `home`, if there is one. */
  config?: string;
  /** Overrides the mode of the user's policy. */
  mode?: Mode;
}

export interface HookPolicy {
  guard: Guard;
  /** Why a policy file cannot be used. Crossing calls are held until it is fixed. */
  problem?: string;
  /** `problem` as a hook may tell it: with no text from an untrusted file, which may hold instructions or link to a secret. */
  failure?: string;
  /** Says what was ignored in a project's policy. */
  notice?: string;
}

/** The nearest folder that has a policy, from the workspace up to the top of its repository. */
export function projectPolicyFolder(folder: string): string | undefined {
  return foldersInProject(folder).find((candidate) => listConfigFiles(candidate).length > 0);
}

/** The projects whose policies apply, and how far. */
interface Projects {
  folders: string[];
  /** The current folder is outside the workspace, where trust in the workspace's policy does not reach. */
  isAway: boolean;
  skipsUntrusted: boolean;
}

const UNTRUSTED_FAILURE = "The project's mantlet.yaml cannot be used. `mantlet doctor` has the error.";

function isOutside(workspace: string, cwd: string): boolean {
  return cwd !== workspace && !isInside(realPath(workspaceAround(workspace)), realPath(cwd));
}

function ignoredNotice(
  file: string,
  project: ResolvedPolicy,
  merged: ResolvedPolicy,
  tightened: ResolvedPolicy,
): string | undefined {
  const ignored = differingKeys({ ...merged, mode: tightened.mode }, tightened);
  if (project.mode === 'shadow' && tightened.mode !== 'shadow') ignored.unshift('mode');
  if (ignored.length === 0) return undefined;
  return `${file} may only tighten your policy, so some of its settings are ignored (${ignored.join(', ')}). To use them, read it and run \`mantlet hook trust\` in its folder.`;
}

/** Combines the user's policy with each project's, and reads them again when they change. */
export class HookPolicies {
  private readonly byProjects = new Map<string, { version: string; policy: Promise<HookPolicy> }>();

  /** Without `lastGood`, nothing is written. */
  constructor(
    private readonly options: HookPolicyOptions,
    private readonly lastGood?: LastGoodPolicy,
  ) {}

  /**
   * Gives the same object until one of its files changes. The agent chooses `cwd`, so a move out of the workspace can
   * only add to what is held.
   */
  of(workspace: string | undefined, { cwd = workspace, skipsUntrusted = false } = {}): Promise<HookPolicy> {
    const { home, config } = this.options;
    const isAway = !!workspace && !!cwd && isOutside(workspace, cwd);
    const places = isAway ? [workspace, cwd] : [workspace];
    const folders = distinct(places.flatMap((place) => (place && projectPolicyFolder(place)) || []));
    const projects = { folders, isAway: isAway && folders.length > 0, skipsUntrusted };
    const files = [
      ...(config ? [config] : listConfigFiles(home)),
      ...folders.flatMap((folder) => listConfigFiles(folder)),
    ];
    const version = [...files, trustFileOf(home)].map(fileVersion).join('\n');
    const key = JSON.stringify(projects);
    const known = this.byProjects.get(key);
    if (known?.version === version) return known.policy;
    const policy = this.load(projects, files);
    this.byProjects.set(key, { version, policy });
    return policy;
  }

  private async load({ folders, isAway, skipsUntrusted }: Projects, files: string[]): Promise<HookPolicy> {
    const { home, config, mode } = this.options;
    const defaults = await defaultPolicy();
    const withMode = (policy: ResolvedPolicy): ResolvedPolicy => ({ ...policy, mode: mode ?? policy.mode });
    // An agent that could edit the hook's own code could switch it off.
    const protectedPaths = [home, packageFile('dist'), ...files];
    const user = await this.loadUserPolicy();
    let policy = withMode(user.policy ?? defaults);
    const said: Omit<HookPolicy, 'guard'> = { problem: user.problem, failure: user.problem };

    for (const folder of folders) {
      try {
        const file = findConfig(folder);
        if (!file || file === (config ?? user.file)) continue;
        const isTrusted = await isTrustedPolicy(home, file);
        if (!isTrusted && skipsUntrusted) continue;
        const project = isTrusted ? (await loadConfig(file)).guard : await loadUntrustedPolicy(file);
        const merged = withMode(mergePolicies(policy, project, defaults));
        // Two valid policies can still clash, as when they give one tool different verdicts in two spellings.
        policy = validate(policySchema, isTrusted && !isAway ? merged : tightenPolicy(policy, project), {
          locate: () => file,
        });
        if (!isTrusted) said.notice ??= ignoredNotice(file, project, merged, policy);
      } catch (error) {
        said.problem ??= oneLineMessage(error);
        said.failure ??= UNTRUSTED_FAILURE;
      }
    }
    return { ...said, guard: createPureGuard({ policy, protectedPaths, realPath }) };
  }

  private async loadUserPolicy(): Promise<{ file?: string; policy?: ResolvedPolicy; problem?: string }> {
    try {
      const file = this.options.config ?? findConfig(this.options.home);
      const policy = file === undefined ? undefined : (await loadConfig(file)).guard;
      await this.lastGood?.set(policy);
      return { file, policy };
    } catch (error) {
      return { policy: await this.lastGood?.get(), problem: oneLineMessage(error) };
    }
  }
}
