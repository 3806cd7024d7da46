/** Listens from the start, so that temporary data goes even if the user stops half way. */
export function stopSignal(): AbortSignal {
  const stopping = new AbortController();
  // Under `npm run`, one Ctrl-C arrives twice, so a repeat must not cut the clean-up short.
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const) process.on(name, () => stopping.abort());
  return stopping.signal;
}
