// On SIGUSR2, prints the megabytes that are still in use after a collection. Needs --expose-gc.
process.on('SIGUSR2', () => {
  globalThis.gc();
  const { heapUsed, external } = process.memoryUsage();
  console.log((heapUsed + external) / 1e6);
});
