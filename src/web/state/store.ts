import { useLayoutEffect, useState } from "preact/hooks";

/** A value that lives outside the component tree. */
export interface Store<Value> {
  get(): Value;
  set(value: Value): void;
  subscribe(listener: () => void): () => void;
}

export function createStore<Value>(initial: Value): Store<Value> {
  let current = initial;
  const listeners = new Set<() => void>();
  return {
    get: () => current,
    set(value) {
      current = value;
      for (const listener of listeners) listener();
    },
    subscribe(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}

export function useStore<Value>(store: Store<Value>): Value {
  const [, setSeen] = useState(store.get());
  useLayoutEffect(() => store.subscribe(() => setSeen(store.get())), [store]);
  return store.get();
}
