import type { ToolProfile } from './tool-profile.ts';

export function findProfile(tool: string): ToolProfile | undefined {
  return tool === 'Bash' ? { effect: 'run', roles: { command: 'command', description: 'none' } } : undefined;
}
