import { FETCH, roles, type ServerProfiles } from './shapes.ts';
import type { ToolProfile } from './tool-profile.ts';

const ELEMENT_KEYS =
  'element ref uid selector startElement startRef endElement endRef from_uid to_uid name type';

const LOOK: ToolProfile = { effect: 'read', roles: roles({ none: `${ELEMENT_KEYS} text textGone url` }) };
const INTERACT: ToolProfile = {
  effect: 'change',
  isContained: true,
  roles: roles({ content: 'text value values promptText', none: `${ELEMENT_KEYS} key action` }),
};
/** It saves to a file if the call names one. */
const CAPTURE: ToolProfile = {
  effect: 'read',
  roles: roles({ output: 'filename filePath', none: ELEMENT_KEYS }),
};
const UPLOAD: ToolProfile = {
  effect: 'send',
  roles: roles({ source: 'paths filePath', none: ELEMENT_KEYS }),
  askedBy: ['upload', 'attach'],
};
const EVALUATE: ToolProfile = {
  effect: 'unknown',
  roles: roles({ 'page-script': 'function script', none: ELEMENT_KEYS }),
};
const NAVIGATE: ToolProfile = { ...FETCH, roles: { ...FETCH.roles, type: 'none', initScript: 'content' } };

export const PLAYWRIGHT: ServerProfiles = {
  name: /playwright/,
  tools: {
    'browser_navigate browser_tab_new': NAVIGATE,
    'browser_wait_for browser_tab_list browser_generate_locator': LOOK,
    'browser_snapshot browser_take_screenshot browser_pdf_save': CAPTURE,
    'browser_console_messages browser_network_requests': CAPTURE,
    'browser_click browser_hover browser_drag browser_type browser_press_key browser_fill_form': INTERACT,
    'browser_select_option browser_handle_dialog browser_resize browser_close': INTERACT,
    'browser_navigate_back browser_navigate_forward browser_tab_select browser_tab_close': INTERACT,
    'browser_mouse_click_xy browser_mouse_drag_xy browser_mouse_move_xy': INTERACT,
    browser_tabs: { ...INTERACT, effectBy: { argument: 'action', values: { list: 'read', new: 'fetch' } } },
    browser_file_upload: UPLOAD,
    browser_evaluate: EVALUATE,
    browser_install: { effect: 'run', isRoutine: true },
  },
};

export const CHROME_DEVTOOLS: ServerProfiles = {
  name: /chrome(?: ?devtools)?|devtools/,
  tools: {
    navigate_page: { ...NAVIGATE, effectBy: { argument: 'type', values: { back: 'read', forward: 'read' } } },
    'performance_start_trace performance_stop_trace performance_analyze_insight': CAPTURE,
    'emulate_cpu emulate_network navigate_page_history': INTERACT,
  },
  generalTools: {
    new_page: NAVIGATE,
    'wait_for get_network_request': LOOK,
    'take_snapshot take_screenshot': CAPTURE,
    'click drag hover fill fill_form type_text press_key handle_dialog': INTERACT,
    'select_page close_page resize_page emulate': INTERACT,
    upload_file: UPLOAD,
    evaluate_script: EVALUATE,
  },
};
