// Prints megabytes when the process ends: its peak, or with --expose-gc the median of its heap after collection.
const samples = [];
if (globalThis.gc) {
  setInterval(() => {
    globalThis.gc();
    samples.push(process.memoryUsage().heapUsed / 1e6);
  }, 200).unref();
}
process.on('exit', () => {
  console.error(samples.sort((a, b) => a - b)[samples.length >> 1] ?? process.resourceUsage().maxRSS / 1000);
});
