import type { Payload } from '../core/message/message.ts';
import type { Blobs } from '../ports.ts';

export class MemoryBlobs implements Blobs {
  readonly #objects = new Map<string, string>();

  keys(): string[] {
    return [...this.#objects.keys()];
  }

  async put(key: string, payload: Payload): Promise<void> {
    this.#objects.set(key, JSON.stringify(payload));
  }

  async get(key: string): Promise<Payload | undefined> {
    const json = this.#objects.get(key);
    return json === undefined ? undefined : JSON.parse(json);
  }

  async delete(key: string): Promise<void> {
    this.#objects.delete(key);
  }
}
