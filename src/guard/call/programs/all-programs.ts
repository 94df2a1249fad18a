import { CLOUD } from './cloud.ts';
import { CONTAINERS } from './containers.ts';
import { DATABASES } from './databases.ts';
import { BUILD_TOOLS, DEVELOPMENT_TOOLS } from './development.ts';
import { GIT } from './git.ts';
import { FORGES } from './git-hosts.ts';
import { INTERPRETERS } from './interpreters.ts';
import { NETWORK } from './network.ts';
import { PACKAGE_MANAGERS } from './packages.ts';
import type { Rule, Table } from './profile.ts';
import { SYSTEM } from './system.ts';
import { UTILITIES } from './utilities.ts';
import { WINDOWS } from './windows.ts';
import { WRAPPERS } from './wrappers.ts';

/** By the program's name in lowercase. */
export const PROGRAMS: Table<Rule> = {
  ...UTILITIES,
  ...WRAPPERS,
  ...INTERPRETERS,
  ...GIT,
  ...FORGES,
  ...PACKAGE_MANAGERS,
  ...DEVELOPMENT_TOOLS,
  ...BUILD_TOOLS,
  ...NETWORK,
  ...CONTAINERS,
  ...CLOUD,
  ...DATABASES,
  ...SYSTEM,
  ...WINDOWS,
};
