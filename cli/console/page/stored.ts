import { atom } from './atom.ts';

/** Also holds what session storage has no room for. */
const values = new Map<string, unknown>();
const unsaved = new Set<string>();
const changes = atom({});

addEventListener('beforeunload', (event) => unsaved.size > 0 && event.preventDefault());

/** A value that survives Back and a reload, until its tab closes. Setting `undefined` removes it. */
export function stored<Value>(...name: readonly unknown[]) {
  const key = JSON.stringify(name);
  function get(): Value | undefined {
    if (!values.has(key)) values.set(key, JSON.parse(sessionStorage.getItem(key) ?? 'null') ?? undefined);
    return values.get(key) as Value | undefined;
  }
  return {
    get,
    set(value: Value | undefined): void {
      values.set(key, value);
      unsaved.delete(key);
      sessionStorage.removeItem(key);
      try {
        if (value !== undefined) sessionStorage.setItem(key, JSON.stringify(value));
      } catch {
        unsaved.add(key);
      }
      changes.set({});
    },
    useValue(): Value | undefined {
      changes.useValue();
      return get();
    },
  };
}
