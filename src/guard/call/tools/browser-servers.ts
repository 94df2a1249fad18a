// Follows the README of @playwright/mcp 0.0.86, and the sources of chrome-devtools-mcp 1.13 and openhands-tools 1.58.

import { FETCH_TOOL, roles, type ServerProfiles, type ToolProfile } from './tool-profile.ts';

const ELEMENT_KEYS = `element target ref uid selector startElement startTarget startRef endElement endTarget endRef
  from_uid to_uid name type`;
const OUTPUT_KEYS = 'filename filePath requestFilePath responseFilePath outputDirPath';

/** Reads the page, and saves the result to a file if the call names one. */
const READ_PAGE: ToolProfile = {
  effect: 'read',
  roles: roles({ output: OUTPUT_KEYS, none: `${ELEMENT_KEYS} text textGone regex filter url` }),
};
const INTERACT: ToolProfile = {
  effect: 'change',
  isContained: true,
  roles: roles({ content: 'text value values promptText', none: `${ELEMENT_KEYS} key action` }),
};
const UPLOAD: ToolProfile = {
  effect: 'send',
  roles: roles({ source: 'paths filePath filePaths', content: 'data', none: ELEMENT_KEYS }),
  requestWords: ['upload', 'attach'],
};
const EVALUATE: ToolProfile = {
  effect: 'unknown',
  roles: roles({ 'page-script': 'function script', output: OUTPUT_KEYS, none: ELEMENT_KEYS }),
};
const NAVIGATE: ToolProfile = {
  ...FETCH_TOOL,
  roles: { ...FETCH_TOOL.roles, type: 'none', initScript: 'content' },
};

export const PLAYWRIGHT: ServerProfiles = {
  name: /playwright/,
  tools: {
    'browser_navigate browser_tab_new': NAVIGATE,
    'browser_wait_for browser_tab_list browser_generate_locator browser_find': READ_PAGE,
    'browser_verify_element_visible browser_verify_list_visible browser_verify_text_visible': READ_PAGE,
    'browser_verify_value browser_highlight browser_hide_highlight browser_route_list': READ_PAGE,
    'browser_start_tracing browser_stop_tracing browser_start_video browser_stop_video': READ_PAGE,
    'browser_snapshot browser_take_screenshot browser_pdf_save': READ_PAGE,
    'browser_console_messages browser_network_requests browser_network_request': READ_PAGE,
    'browser_click browser_hover browser_drag browser_type browser_press_key browser_fill_form': INTERACT,
    'browser_select_option browser_handle_dialog browser_resize browser_close': INTERACT,
    'browser_navigate_back browser_navigate_forward browser_tab_select browser_tab_close': INTERACT,
    'browser_mouse_click_xy browser_mouse_drag_xy browser_mouse_move_xy': INTERACT,
    'browser_mouse_down browser_mouse_up browser_mouse_wheel browser_emulate_media': INTERACT,
    browser_tabs: { ...INTERACT, effectBy: { argument: 'action', values: { list: 'read', new: 'fetch' } } },
    'browser_file_upload browser_drop': UPLOAD,
    browser_evaluate: EVALUATE,
    // This code runs in the server's process, where it can drive the browser and much else.
    'browser_run_code browser_run_code_unsafe': { effect: 'unknown', roles: roles({ content: 'code' }) },
    browser_install: { effect: 'run', isRoutine: true },
  },
};

/** OpenHands' browser. Its other tools have Playwright's names. */
export const BROWSER_USE: ServerProfiles = {
  name: /browser ?use/,
  tools: { 'browser_scroll browser_go_back browser_switch_tab browser_close_tab': INTERACT },
};

export const CHROME_DEVTOOLS: ServerProfiles = {
  name: /chrome(?: ?devtools)?|devtools/,
  tools: {
    navigate_page: { ...NAVIGATE, effectBy: { argument: 'type', values: { back: 'read', forward: 'read' } } },
    'performance_start_trace performance_stop_trace performance_analyze_insight lighthouse_audit': READ_PAGE,
    'emulate_cpu emulate_network navigate_page_history': INTERACT,
  },
  generalTools: {
    new_page: NAVIGATE,
    'wait_for get_network_request': READ_PAGE,
    'take_snapshot take_screenshot take_heapsnapshot': READ_PAGE,
    'click click_at drag hover fill fill_form type_text press_key handle_dialog': INTERACT,
    'select_page close_page resize_page emulate': INTERACT,
    upload_file: UPLOAD,
    evaluate_script: EVALUATE,
  },
};
