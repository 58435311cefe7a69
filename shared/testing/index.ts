import { TestApplication, type TestApplicationOptions } from './application.ts';

export type { Judge } from '../memory/store.ts';
export type { TableDefinition } from '../memory/tables/definition.ts';
export type { TestTable } from '../memory/tables/tables.ts';
export type { RawOptions, TestApplication, TestApplicationOptions } from './application.ts';
export type { Attempt, Scheduled } from './results.ts';
export type { Usage } from './usage.ts';

/** Runs your handlers through the real player, over memory and a virtual clock. It needs no emulator. */
export function testApplication(options: TestApplicationOptions): TestApplication {
  return new TestApplication(options);
}
