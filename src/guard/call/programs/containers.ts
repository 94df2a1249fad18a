import {
  onNames,
  type ProgramProfile,
  type Programs,
  READ_ONLY,
  ROUTINE,
  RUN,
  SECRET,
  UNKNOWN_EFFECT,
} from './profile.ts';

const QUERIES =
  'ps ls list images logs inspect top stats version info history port diff events search config df show wait';
const STOP_ALL: ProgramProfile = { effect: 'stop', requestWords: 'container containers' };
const EXEC_FLAGS = { '-e --env -u --user -w --workdir --env-file --index': 'ignored' } as const;
const EXEC: ProgramProfile = { ...RUN, first: 'ignored', operands: 'argv', flags: EXEC_FLAGS };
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
const START: ProgramProfile = { ...EXEC, flags: RUN_FLAGS, when: [REACHES_HOST] };
const PUSH = onNames('send', 'publish ship release');
const BUILD: ProgramProfile = {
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

const COMPOSE: ProgramProfile = {
  ...RUN,
  flags: { '-f --file -p --project-name --profile --env-file --project-directory': 'ignored' },
  subcommands: {
    [QUERIES]: READ_ONLY,
    'build up start restart pull create': ROUTINE,
    'down rm': {
      ...RUN,
      flags: { '-f': undefined },
      when: [['-v --volumes', onNames('delete', 'volume volumes database db reset')]],
    },
    exec: EXEC,
    run: START,
    push: PUSH,
  },
};

const CONTAINER_COMMANDS: Programs = {
  [QUERIES]: READ_ONLY,
  build: BUILD,
  tag: ROUTINE,
  'save export': { ...RUN, flags: { '-o --output': 'write' } },
  'start restart unpause commit load': RUN,
  'stop kill pause': { ...RUN, whenGivenAll: STOP_ALL, when: [['-a --all', STOP_ALL]] },
  rm: { ...RUN, when: [[/\$\(|\$ITEM| (?:-f?af?|--all)\b/, onNames('delete', 'container containers')]] },
  rmi: { ...RUN, whenGivenAll: { effect: 'delete', requestWords: 'image images' } },
  'run create': { ...START, first: 'image' },
  exec: EXEC,
  cp: { effect: 'write', operands: 'copied' },
  pull: { ...RUN, first: 'image' },
  push: PUSH,
  prune: onNames('delete', 'prune clean cleanup space'),
};

export const CONTAINERS: Programs = {
  'docker podman nerdctl': {
    ...UNKNOWN_EFFECT,
    flags: { '-H --host': 'link', '--context --connection': 'engine' },
    subcommands: {
      ...CONTAINER_COMMANDS,
      'container image buildx builder system network manifest': {
        ...RUN,
        subcommands: { ...CONTAINER_COMMANDS, create: RUN },
      },
      context: {
        ...RUN,
        subcommands: { [QUERIES]: READ_ONLY, use: { ...RUN, first: 'engine' }, 'rm remove': RUN },
      },
      volume: {
        ...RUN,
        subcommands: { [QUERIES]: READ_ONLY, 'rm remove prune': onNames('delete', 'volume volumes') },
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
    ...UNKNOWN_EFFECT,
    flags: {
      '-n --namespace --context -l --selector -c --container': 'detail',
      '-o --output --kubeconfig': 'ignored',
      '-f --filename -k': 'name',
      '-s --server': 'link',
    },
    subcommands: {
      'describe logs top explain version cluster-info api-resources api-versions diff wait events auth kustomize':
        { ...READ_ONLY, flags: { '-f': undefined } },
      get: { ...READ_ONLY, when: [[/[ ,]secrets?(?:[ ,/]|$)/, SECRET]] },
      config: {
        ...RUN,
        subcommands: { 'view get-* current-context': { ...READ_ONLY, when: [['--raw', SECRET]] } },
      },
      'apply create run replace expose': {
        ...onNames('deploy', 'apply deploy'),
        when: [
          [/rolebinding|serviceaccount|create token/, { effect: 'grant' }],
          [/--dry-run(?!=none)/, READ_ONLY],
        ],
      },
      'patch edit set label annotate taint autoscale uncordon': onNames('change'),
      scale: {
        ...onNames('change'),
        flags: { '--replicas': 'ignored' },
        when: [[/ --replicas[ =]0+(?: |$)/, onNames('stop', 'scale')]],
      },
      rollout: { ...onNames('deploy', 'restart rollback'), subcommands: { 'status history': READ_ONLY } },
      'exec debug': { effect: 'deploy', first: 'name', operands: 'argv', requestWords: 'pod' },
      cp: { effect: 'send', operands: 'copied' },
      'port-forward proxy': RUN,
      'drain cordon': onNames('stop'),
      delete: onNames('delete'),
    },
  },
  helm: {
    ...UNKNOWN_EFFECT,
    subcommands: {
      'list ls status get show history search version env diff': READ_ONLY,
      'template lint package dependency dep repo create unittest': ROUTINE,
      'install upgrade rollback': { ...onNames('deploy', 'deploy'), when: [['--dry-run', READ_ONLY]] },
      'uninstall delete': onNames('delete', 'uninstall'),
      push: PUSH,
    },
  },
};
