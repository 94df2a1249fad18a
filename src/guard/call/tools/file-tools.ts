import { type Profiles, roles, type ToolProfile } from './tool-profile.ts';

const PATH_KEYS = `path paths file_path filePath filePaths absolute_path notebook_path target_file target_notebook
  dir_path dirPath target_directory target_directories relative_workspace_path`;

export const READ_FILE: ToolProfile = {
  effect: 'read',
  roles: roles({ path: PATH_KEYS, none: 'description explanation' }),
};

export const SEARCH_FILES: ToolProfile = {
  effect: 'read',
  roles: roles({ path: PATH_KEYS, none: 'pattern query regex description explanation' }),
};

export const WRITE_FILE: ToolProfile = {
  effect: 'write',
  roles: roles({
    path: PATH_KEYS,
    content: `content contents file_text new_string newString new_str newText insert_text new_source newCode
      code code_edit streamContent diff replace`,
    none: `old_string oldString old_str oldText search description explanation instruction instructions
      security_risk summary`,
  }),
};

/** The tools of @modelcontextprotocol/server-filesystem, as its README lists them. Agents have built-in tools of the same names. */
export const FILESYSTEM_TOOLS: Profiles = {
  'read_file read_text_file read_media_file read_multiple_files get_file_info': READ_FILE,
  'list_directory list_directory_with_sizes directory_tree': READ_FILE,
  search_files: SEARCH_FILES,
  'write_file edit_file create_directory': WRITE_FILE,
  move_file: { effect: 'write', roles: roles({ path: 'source destination' }), requestWords: ['rename'] },
};
