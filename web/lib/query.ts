/** With its `?`, or empty. What is undefined or false is left out. */
export function queryOf(values: object): string {
  const entries = Object.entries(values)
    .filter(([, value]) => value !== undefined && value !== false)
    .map(([key, value]) => [key, String(value)]);
  return entries.length > 0 ? `?${new URLSearchParams(entries)}` : '';
}

export function integerParameter(query: URLSearchParams, key: string): number | undefined {
  const text = query.get(key) ?? '';
  return /^\d{1,9}$/.test(text) ? Number(text) : undefined;
}
