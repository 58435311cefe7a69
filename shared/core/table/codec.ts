/** Turns a value into what is stored as JSON, and back. */
export interface Codec<T> {
  encode(value: T): object;
  decode(stored: object): T;
}

type FieldOf<T> = T extends unknown ? keyof T : never;
type ValueOf<T, Field> = T extends unknown ? (Field extends keyof T ? NonNullable<T[Field]> : never) : never;

/** Each field's stored name, with a codec if it has fields of its own. The compiler refuses a list that misses one. */
type StoredNames<T> = { readonly [Field in FieldOf<T>]: string | readonly [string, Codec<ValueOf<T, Field>>] };

export function fields<T>(names: StoredNames<NonNullable<T>>): Codec<NonNullable<T>> {
  const table = Object.entries<string | readonly [string, Codec<unknown>]>(names).map(([own, entry]) =>
    typeof entry === 'string' ? { own, stored: entry } : { own, stored: entry[0], codec: entry[1] },
  );

  function convert(source: object, from: 'own' | 'stored', to: 'own' | 'stored', method: keyof Codec<unknown>) {
    const target: Record<string, unknown> = {};
    for (const field of table) {
      const value = Reflect.get(source, field[from]);
      if (value !== undefined) target[field[to]] = field.codec ? field.codec[method](value) : value;
    }
    return target;
  }

  return {
    encode: (value) => convert(value, 'own', 'stored', 'encode'),
    decode: (stored) => convert(stored, 'stored', 'own', 'decode') as NonNullable<T>,
  };
}

export const listOf = <T>(codec: Codec<T>): Codec<readonly T[]> => ({
  encode: (values) => values.map((value) => codec.encode(value)),
  decode: (stored) => (stored as object[]).map((element) => codec.decode(element)),
});
