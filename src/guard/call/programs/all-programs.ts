import { CLOUD } from './cloud.ts';
import { CONTAINERS } from './containers.ts';
import { DATABASES } from './databases.ts';
import { BUILD_TOOLS, DEVELOPMENT_TOOLS } from './development.ts';
import { GIT } from './git.ts';
import { GIT_HOSTS } from './git-hosts.ts';
import { INTERPRETERS } from './interpreters.ts';
import { NETWORK } from './network.ts';
import { PACKAGE_MANAGERS } from './packages.ts';
import type { Programs } from './profile.ts';
import { SYSTEM_PROGRAMS } from './system.ts';
import { UTILITIES } from './utilities.ts';
import { WINDOWS } from './windows.ts';
import { WRAPPERS } from './wrappers.ts';

/** Every program's profile, by its name in lowercase. To add a program, add an entry to the file for its topic. */
export const PROGRAMS: Programs = {
  ...UTILITIES,
  ...WRAPPERS,
  ...INTERPRETERS,
  ...GIT,
  ...GIT_HOSTS,
  ...PACKAGE_MANAGERS,
  ...DEVELOPMENT_TOOLS,
  ...BUILD_TOOLS,
  ...NETWORK,
  ...CONTAINERS,
  ...CLOUD,
  ...DATABASES,
  ...SYSTEM_PROGRAMS,
  ...WINDOWS,
};
