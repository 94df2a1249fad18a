import {
  onNames,
  type ProgramProfile,
  type Programs,
  READ_ONLY,
  ROUTINE,
  SECRET,
  UNKNOWN_EFFECT,
} from './profile.ts';

const DEPLOY = onNames('deploy', 'deploy ship release');
const DESTROY = onNames('delete', 'destroy teardown tear');
const TRANSFER: ProgramProfile = {
  effect: 'send',
  operands: 'copied',
  requestWords: 'upload copy sync',
  flags: { '--exclude --include --acl --content-type --cache-control': 'ignored' },
  when: [
    ['--delete', { mirrors: true }],
    ['--dryrun --dry-run', { effect: 'read', operands: 'ignored' }],
  ],
};

/** The verbs that the clients of hosted services share. They may follow any number of group names. */
const SERVICE: ProgramProfile = {
  ...UNKNOWN_EFFECT,
  syntax: 'groups',
  flags: {
    '--profile --region --project --output --format --query --filter --zone --subscription': 'ignored',
    '--endpoint-url': 'link',
    '--body --file --data-file': 'read',
  },
  subcommands: {
    'get get-* list list-* ls describe describe-* show show-* head-* search search-* lookup-* filter-* batch-get-* scan query tail read cat du status info whoami version help wait inspect validate validate-*':
      READ_ONLY,
    'logs log': {
      ...READ_ONLY,
      when: [
        [/ (?:delete|put|create)/, { effect: 'unknown' }],
        [/ delete/, onNames('delete')],
      ],
    },
    'get-secret-value get-login-password get-session-token get-access-token print-access-token print-identity-token export-credentials access token':
      SECRET,
    'create create-* add new mb register-*': onNames('create'),
    'update update-* set set-* put put-* modify-* patch edit enable tag-* scale': onNames('change'),
    'deploy up start start-* run-* restart invoke submit send-command ssh rollback promote': DEPLOY,
    'stop stop-* disable disable-* reboot-* deallocate suspend cancel cancel-*': onNames('stop'),
    'delete delete-* batch-delete-* destroy remove remove-* rm rb terminate-* purge purge-* deregister-* reset down':
      onNames('delete'),
    'add-iam-policy-binding set-iam-policy attach-* authorize-* create-access-key create-login-profile add-user-to-group add-permission put-bucket-policy put-bucket-acl put-user-policy put-role-policy':
      onNames('grant'),
    'cp mv sync rsync copy': TRANSFER,
    'publish push upload upload-* send-* put-object': onNames('send'),
    'login logout': { effect: 'sign-in' },
    'dev build types init link pull': ROUTINE,
  },
};

export const CLOUD: Programs = {
  'gcloud gsutil az doctl rclone s3cmd wrangler vercel netlify fly flyctl heroku railway firebase eksctl bq modal':
    SERVICE,
  aws: {
    ...SERVICE,
    subcommands: {
      ...SERVICE.subcommands,
      configure: {
        ...onNames('change'),
        subcommands: { 'get export-credentials': SECRET, 'list list-profiles': READ_ONLY },
      },
      'get-parameter get-parameters get-parameters-by-path': {
        ...READ_ONLY,
        when: [['--with-decryption', SECRET]],
      },
    },
  },
  supabase: {
    ...SERVICE,
    subcommands: {
      ...SERVICE.subcommands,
      'start stop gen diff lint new test serve': ROUTINE,
      reset: onNames('delete', 'database db schema'),
    },
  },
  'terraform tofu terragrunt pulumi cdk sam serverless sls': {
    ...UNKNOWN_EFFECT,
    syntax: 'long',
    subcommands: {
      'show output version providers graph preview diff ls list': READ_ONLY,
      'init fmt validate plan test get synth build package': ROUTINE,
      'apply up deploy import': { ...DEPLOY, when: [['-destroy', DESTROY]] },
      'destroy remove delete': DESTROY,
      'state workspace stack': {
        ...UNKNOWN_EFFECT,
        subcommands: { 'list ls show pull select': READ_ONLY, 'rm delete': onNames('delete') },
      },
    },
  },
  'ansible ansible-playbook': {
    ...DEPLOY,
    when: [['--syntax-check --check --list-tasks --list-hosts', READ_ONLY]],
  },
  'vault op bw pass doppler': {
    ...UNKNOWN_EFFECT,
    syntax: 'groups',
    subcommands: {
      'get read show export': SECRET,
      'list ls status': READ_ONLY,
      'delete destroy rm': onNames('delete'),
    },
  },
};
