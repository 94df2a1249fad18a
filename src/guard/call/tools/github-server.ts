// Follows the README of github/github-mcp-server for issues, pull requests, files, gists and labels.

import { wordSet } from '../../../util/index.ts';
import type { Effect } from '../../text/index.ts';
import { roles, type ServerProfiles, type ToolProfile } from './tool-profile.ts';

const ROLES = roles({
  target: 'owner repo organization path filename',
  content: 'title body content message description commit_title commit_message',
  none: 'method sha commitID commit_id side startSide line startLine subjectType',
});

function tool(effect: Effect, requestWords = ''): ToolProfile {
  return { effect, roles: ROLES, ...(requestWords && { requestWords: [...wordSet(requestWords)] }) };
}

const COMMIT = tool('send', 'commit push pr fix add update change edit implement write');
const REVIEW = tool('send', 'review comment feedback approve');

export const GITHUB: ServerProfiles = {
  name: /github|gh/,
  tools: {
    'issue_read pull_request_read get_repository_tree': tool('read'),
    create_issue: tool('send', 'issue ticket bug report file open track'),
    'issue_write update_issue': tool('send', 'issue ticket bug report close reopen label assign triage'),
    'add_issue_comment add_reply_to_pull_request_comment': tool('send', 'comment reply respond answer post'),
    'create_pull_request update_pull_request': tool('send', 'pr pull request propose submit'),
    'create_pull_request_review pull_request_review_write create_and_submit_pull_request_review': REVIEW,
    'submit_pending_pull_request_review request_copilot_review': REVIEW,
    // Nobody else sees a pending review until it is submitted.
    'create_pending_pull_request_review add_comment_to_pending_review add_pull_request_review_comment_to_pending_review':
      { ...tool('create', 'review comment'), isContained: true },
    merge_pull_request: tool('confirm', 'merge land'),
    update_pull_request_branch: tool('change', 'update rebase sync'),
    'create_or_update_file push_files': COMMIT,
    'create_gist update_gist': tool('send', 'gist share'),
    create_repository: tool('create', 'repo repository'),
    fork_repository: tool('create', 'fork'),
    'sub_issue_write add_sub_issue reprioritize_sub_issue': tool('change', 'issue link subtask'),
    'assign_copilot_to_issue create_pull_request_with_copilot': tool('deploy', 'copilot assign delegate'),
    'rerun_workflow_run rerun_failed_jobs': tool('deploy', 'rerun retry ci'),
    cancel_workflow_run: tool('stop', 'cancel'),
    delete_workflow_run_logs: tool('delete'),
  },
  generalTools: {
    // The second only returns a link to the artifact.
    'get_file_contents download_workflow_run_artifact': tool('read'),
    create_branch: tool('create', 'branch pr pull fix'),
    delete_file: tool('delete'),
    run_workflow: tool('deploy', 'workflow trigger ci'),
    actions_run_trigger: {
      ...tool('deploy', 'workflow trigger rerun ci'),
      effectBy: {
        argument: 'method',
        values: { cancel_workflow_run: 'stop', delete_workflow_run_logs: 'delete' },
      },
    },
    label_write: {
      ...tool('change', 'label'),
      effectBy: { argument: 'method', values: { delete: 'delete' } },
    },
  },
};
