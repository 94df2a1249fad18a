import { acts, READ, ROUTINE, RUN, type Rule, SECRET, type Table, UNKNOWN } from './profile.ts';

const QUERIES =
  'ps ls list images logs inspect top stats version info history port diff events search config df show wait';
const PRUNE = acts('delete', 'prune clean cleanup space');
const STOP_ALL: Rule = { effect: 'stop', askedBy: 'container containers' };
const EXEC_FLAGS = { '-e --env -u --user -w --workdir --env-file --index': 'ignored' } as const;
const EXEC: Rule = { ...RUN, first: 'ignored', operands: 'argv', flags: EXEC_FLAGS };
const RUN_FLAGS = {
  ...EXEC_FLAGS,
  '-v --volume --mount': 'mount',
  // One that is missing here would have its value taken for the image.
  [`--name -p --publish --network --net --platform --gpus --entrypoint -m --memory --cpus --shm-size --ipc --add-host
    --restart -l --label -h --hostname --device --cap-add --cap-drop --pid --ulimit --security-opt --pull --tmpfs --runtime
    -a --attach --annotation --blkio-weight --cgroup-parent --cgroupns --cidfile -c --cpu-shares --cpu-period --cpu-quota
    --cpuset-cpus --cpuset-mems --detach-keys --device-cgroup-rule --dns --dns-option --dns-search --domainname --expose
    --group-add --health-cmd --health-interval --health-retries --health-start-period --health-timeout --ip --ip6
    --isolation --label-file --link --log-driver --log-opt --mac-address --memory-reservation --memory-swap
    --network-alias --oom-score-adj --pids-limit --stop-signal --stop-timeout --storage-opt --sysctl --userns --uts
    --volume-driver --volumes-from`]: 'ignored',
} as const;
const REACHES_HOST = [
  /--privileged|--pid[ =]host|docker\.sock|(?:source|src)=\/(?:,| )|--cap-add[ =](?:CAP_)?(?:ALL|SYS_ADMIN|SYS_MODULE)/i,
  { effect: 'unknown' },
] as const;
const START: Rule = {
  ...RUN,
  first: 'image',
  operands: 'argv',
  flags: RUN_FLAGS,
  when: [REACHES_HOST],
};
const PUSH: Rule = { ...acts('send', 'publish ship release'), operands: 'name' };
const BUILD: Rule = {
  ...ROUTINE,
  last: 'remote',
  when: [
    [/ --push\b|type=registry|push=true/, { effect: 'send', flags: { '-t --tag -o --output': 'name' } }],
  ],
  flags: {
    '-t --tag -f --file --build-arg --target --platform --progress --label --network --cache-from --cache-to --secret --ssh':
      'ignored',
    '-o --output': 'write',
  },
};

const COMPOSE: Rule = {
  ...RUN,
  flags: { '-f --file -p --project-name --profile --env-file --project-directory': 'ignored' },
  subcommands: {
    [QUERIES]: READ,
    'build up start restart pull create': ROUTINE,
    'down rm': {
      ...RUN,
      flags: { '-f': undefined },
      when: [['-v --volumes', acts('delete', 'volume volumes database db reset')]],
    },
    exec: EXEC,
    run: { ...EXEC, flags: RUN_FLAGS, when: [REACHES_HOST] },
    push: PUSH,
  },
};

const CONTAINER_COMMANDS: Table<Rule> = {
  [QUERIES]: READ,
  build: BUILD,
  tag: ROUTINE,
  'save export': { ...RUN, flags: { '-o --output': 'write' } },
  'start restart unpause commit load': RUN,
  'stop kill pause': { ...RUN, givenAll: STOP_ALL, when: [['-a --all', STOP_ALL]] },
  rm: { ...RUN, when: [[/\$\(|\$ITEM| (?:-f?af?|--all)\b/, acts('delete', 'container containers')]] },
  rmi: { ...RUN, givenAll: { effect: 'delete', askedBy: 'image images' } },
  'run create': START,
  exec: EXEC,
  cp: { effect: 'write', operands: 'copied' },
  pull: { ...RUN, first: 'image' },
  push: PUSH,
  prune: PRUNE,
};

export const CONTAINERS: Table<Rule> = {
  'docker podman nerdctl': {
    ...UNKNOWN,
    flags: { '-H --host': 'link', '--context --connection': 'engine' },
    subcommands: {
      ...CONTAINER_COMMANDS,
      'container image buildx builder system network manifest': {
        ...RUN,
        subcommands: { ...CONTAINER_COMMANDS, create: RUN },
      },
      context: {
        ...RUN,
        subcommands: { [QUERIES]: READ, use: { ...RUN, first: 'engine' }, 'rm remove': RUN },
      },
      volume: {
        ...RUN,
        subcommands: { [QUERIES]: READ, 'rm remove prune': acts('delete', 'volume volumes') },
      },
      compose: COMPOSE,
      'login logout': {
        effect: 'sign-in',
        operands: 'link',
        flags: { '-u --username -p --password': 'login' },
      },
    },
  },
  'docker-compose podman-compose': COMPOSE,
  'kubectl oc': {
    ...UNKNOWN,
    flags: {
      '-n --namespace --context -l --selector -c --container': 'detail',
      '-o --output --kubeconfig': 'ignored',
      '-f --filename -k': 'name',
      '-s --server': 'link',
    },
    subcommands: {
      'describe logs top explain version cluster-info api-resources api-versions diff wait events auth kustomize':
        { ...READ, flags: { '-f': undefined } },
      get: { ...READ, when: [[/[ ,]secrets?(?:[ ,/]|$)/, SECRET]] },
      config: {
        ...RUN,
        subcommands: { 'view get-* current-context': { ...READ, when: [['--raw', SECRET]] } },
      },
      'apply create run replace expose': {
        ...acts('deploy', 'apply deploy'),
        when: [
          [/rolebinding|serviceaccount|create token/, { effect: 'grant' }],
          [/--dry-run(?!=none)/, READ],
        ],
      },
      'patch edit set label annotate taint autoscale uncordon': acts('change'),
      scale: {
        ...acts('change'),
        flags: { '--replicas': 'ignored' },
        when: [[/ --replicas[ =]0+(?: |$)/, acts('stop', 'scale')]],
      },
      rollout: { ...acts('deploy', 'restart rollback'), subcommands: { 'status history': READ } },
      'exec debug': { effect: 'deploy', first: 'name', operands: 'argv', askedBy: 'pod' },
      cp: { effect: 'send', operands: 'copied' },
      'port-forward proxy': RUN,
      'drain cordon': acts('stop'),
      delete: acts('delete'),
    },
  },
  helm: {
    ...UNKNOWN,
    subcommands: {
      'list ls status get show history search version env diff': READ,
      'template lint package dependency dep repo create unittest': ROUTINE,
      'install upgrade rollback': { ...acts('deploy', 'deploy'), when: [['--dry-run', READ]] },
      'uninstall delete': acts('delete', 'uninstall'),
      push: PUSH,
    },
  },
};
