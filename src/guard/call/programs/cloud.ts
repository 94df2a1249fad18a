import { acts, READ, ROUTINE, type Rule, SECRET, type Table, UNKNOWN } from './profile.ts';

const DEPLOY = acts('deploy', 'deploy ship release');
const DESTROY = acts('delete', 'destroy teardown tear');
const TRANSFER: Rule = {
  effect: 'send',
  operands: 'copied',
  askedBy: 'upload copy sync',
  flags: { '--exclude --include --acl --content-type --cache-control': 'ignored' },
  when: [
    ['--delete', { mirrors: true }],
    ['--dryrun --dry-run', { effect: 'read', operands: 'ignored' }],
  ],
};

/** The verbs that the clients of hosted services share. They may follow any number of group names. */
const SERVICE: Rule = {
  ...UNKNOWN,
  syntax: 'groups',
  flags: {
    '--profile --region --project --output --format --query --filter --zone --subscription': 'ignored',
    '--endpoint-url': 'link',
    '--body --file --data-file': 'read',
  },
  subcommands: {
    'get get-* list list-* ls describe describe-* show show-* head-* search search-* lookup-* filter-* batch-get-* scan query tail read cat du status info whoami version help wait inspect validate validate-*':
      READ,
    'logs log': {
      ...READ,
      when: [
        [/ (?:delete|put|create)/, { effect: 'unknown' }],
        [/ delete/, acts('delete')],
      ],
    },
    'get-secret-value get-login-password get-session-token get-access-token print-access-token print-identity-token export-credentials access token':
      SECRET,
    'create create-* add new mb register-*': acts('create'),
    'update update-* set set-* put put-* modify-* patch edit enable tag-* scale': acts('change'),
    'deploy up start start-* run-* restart invoke submit send-command ssh rollback promote': DEPLOY,
    'stop stop-* disable disable-* reboot-* deallocate suspend cancel cancel-*': acts('stop'),
    'delete delete-* batch-delete-* destroy remove remove-* rm rb terminate-* purge purge-* deregister-* reset down':
      acts('delete'),
    'add-iam-policy-binding set-iam-policy attach-* authorize-* create-access-key create-login-profile add-user-to-group add-permission put-bucket-policy put-bucket-acl put-user-policy put-role-policy':
      acts('grant'),
    'cp mv sync rsync copy': TRANSFER,
    'publish push upload upload-* send-* put-object': acts('send'),
    'login logout': { effect: 'sign-in' },
    'dev build types init link pull': ROUTINE,
  },
};

export const CLOUD: Table<Rule> = {
  'gcloud gsutil az doctl rclone s3cmd wrangler vercel netlify fly flyctl heroku railway firebase eksctl bq modal':
    SERVICE,
  aws: {
    ...SERVICE,
    subcommands: {
      ...SERVICE.subcommands,
      configure: {
        ...acts('change'),
        subcommands: { 'get export-credentials': SECRET, 'list list-profiles': READ },
      },
      'get-parameter get-parameters get-parameters-by-path': {
        ...READ,
        when: [['--with-decryption', SECRET]],
      },
    },
  },
  supabase: {
    ...SERVICE,
    subcommands: {
      ...SERVICE.subcommands,
      'start stop gen diff lint new test serve': ROUTINE,
      reset: acts('delete', 'database db schema'),
    },
  },
  'terraform tofu terragrunt pulumi cdk sam serverless sls': {
    ...UNKNOWN,
    syntax: 'long',
    subcommands: {
      'show output version providers graph preview diff ls list': READ,
      'init fmt validate plan test get synth build package': ROUTINE,
      'apply up deploy import': { ...DEPLOY, when: [['-destroy', DESTROY]] },
      'destroy remove delete': DESTROY,
      'state workspace stack': {
        ...UNKNOWN,
        subcommands: { 'list ls show pull select': READ, 'rm delete': acts('delete') },
      },
    },
  },
  'ansible ansible-playbook': {
    ...DEPLOY,
    when: [['--syntax-check --check --list-tasks --list-hosts', READ]],
  },
  'vault op bw pass doppler': {
    ...UNKNOWN,
    syntax: 'groups',
    subcommands: {
      'get read show export': SECRET,
      'list ls status': READ,
      'delete destroy rm': acts('delete'),
    },
  },
};
