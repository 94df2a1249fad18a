/** Picks this platform's value. macOS takes `other` if it has none of its own. */
export function byPlatform<Value>(values: { darwin?: Value; win32: Value; other: Value }): Value {
  if (process.platform === 'win32') return values.win32;
  return (process.platform === 'darwin' ? values.darwin : undefined) ?? values.other;
}
