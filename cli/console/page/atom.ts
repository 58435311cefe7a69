import { useLayoutEffect, useReducer } from 'preact/hooks';

export function useRedraw(): () => void {
  const [, redraw] = useReducer((count: number, _: undefined) => count + 1, 0);
  return () => redraw(undefined);
}

/** A value that is shared by the whole page. Components that use it redraw when it changes. */
export function atom<Value>(initial: Value) {
  let value = initial;
  const readers = new Set<() => void>();
  return {
    get: (): Value => value,
    set(next: Value): void {
      value = next;
      for (const redraw of readers) redraw();
    },
    useValue(): Value {
      const redraw = useRedraw();
      useLayoutEffect(() => {
        readers.add(redraw);
        return () => void readers.delete(redraw);
      }, []);
      return value;
    },
  };
}
