import { statSync } from 'node:fs';

import { defaultPolicy, findConfig, listConfigFiles, loadConfig } from '../../../config/index.ts';
import { createPureGuard, type Guard, type Mode, type ResolvedPolicy } from '../../../guard/index.ts';
import { packageFile } from '../../../util/files/index.ts';
import { MantletError, oneLineMessage } from '../../../util/index.ts';
import { realPath } from '../../file-system/index.ts';
import { foldersInProject } from '../project-folder.ts';
import { differingKeys, mergePolicies, tightenPolicy } from './combine-policies.ts';
import { isTrustedPolicy, trustFileOf } from './trusted-policies.ts';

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
  /** Says what was ignored in a project's policy. */
  notice?: string;
}

/** The nearest folder that has a policy, from the workspace up to the top of its repository. */
export function projectPolicyFolder(folder: string): string | undefined {
  return foldersInProject(folder).find((candidate) => listConfigFiles(candidate).length > 0);
}

/** Changes whenever the file does. */
function versionOf(file: string): string {
  try {
    const { ino, size, ctimeMs } = statSync(file);
    return `${file} ${ino} ${size} ${ctimeMs}`;
  } catch {
    return file;
  }
}

async function loadProjectPolicy(file: string): Promise<ResolvedPolicy> {
  // A repository can make it a link to a device, which would never end.
  if (!statSync(file).isFile()) throw new MantletError(`${file} is not a regular file.`);
  return (await loadConfig(file)).guard;
}

/** Combines the user's policy with each project's, and reads them again when they change. */
export class HookPolicies {
  private readonly byProject = new Map<
    string | undefined,
    { version: string; policy: Promise<HookPolicy> }
  >();
  /** The user's latest policy that could be read, whose lists still apply after a bad edit. */
  private lastGood: ResolvedPolicy | undefined;

  constructor(private readonly options: HookPolicyOptions) {}

  /** Gives the same object until one of its files changes. */
  of(workspace: string | undefined): Promise<HookPolicy> {
    const { home, config } = this.options;
    const project = workspace && projectPolicyFolder(workspace);
    const files = [
      ...(config ? [config] : listConfigFiles(home)),
      ...(project ? listConfigFiles(project) : []),
    ];
    const version = [...files, trustFileOf(home)].map(versionOf).join('\n');
    const known = this.byProject.get(project);
    if (known?.version === version) return known.policy;
    const policy = this.load(project, files);
    this.byProject.set(project, { version, policy });
    return policy;
  }

  private async load(project: string | undefined, files: string[]): Promise<HookPolicy> {
    const { home, config, mode } = this.options;
    const defaults = await defaultPolicy();
    const withMode = (policy: ResolvedPolicy): ResolvedPolicy => ({ ...policy, mode: mode ?? policy.mode });
    // An agent that could edit the hook's own code could switch it off.
    const protectedPaths = [home, packageFile('dist'), ...files];
    const guardFor = (policy: ResolvedPolicy): Guard => createPureGuard({ policy, protectedPaths, realPath });
    try {
      const userFile = config ?? findConfig(home);
      this.lastGood = userFile === undefined ? defaults : (await loadConfig(userFile)).guard;
      const user = withMode(this.lastGood);
      const projectFile = project && findConfig(project);
      if (!projectFile || projectFile === userFile) return { guard: guardFor(user) };

      const projectPolicy = await loadProjectPolicy(projectFile);
      const merged = withMode(mergePolicies(user, projectPolicy, defaults));
      if (await isTrustedPolicy(home, projectFile)) return { guard: guardFor(merged) };
      const tightened = tightenPolicy(user, projectPolicy);
      const ignored = differingKeys({ ...merged, mode: tightened.mode }, tightened);
      if (projectPolicy.mode === 'shadow' && tightened.mode !== 'shadow') ignored.unshift('mode');
      const notice = `${projectFile} may only tighten your policy, so some of its settings are ignored (${ignored.join(', ')}). To use them, read it and run \`mantlet hook trust\` in its folder.`;
      return { guard: guardFor(tightened), notice: ignored.length > 0 ? notice : undefined };
    } catch (error) {
      return { guard: guardFor(withMode(this.lastGood ?? defaults)), problem: oneLineMessage(error) };
    }
  }
}
