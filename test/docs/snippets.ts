import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** Writes a page's snippets to files in a folder. One that starts with `// name.ts` can be imported by the others. */
export function extractSnippets(page: string, folder: string): string[] {
  mkdirSync(folder, { recursive: true });
  return [...readFileSync(page, 'utf8').matchAll(/^```ts\n(.*?)^```/gms)].map(([, code = ''], index) => {
    const file = join(folder, code.match(/^\/\/ ([\w-]+\.ts)\b/)?.[1] ?? `snippet-${index + 1}.ts`);
    writeFileSync(file, code.replaceAll('(this, ', '(stack, '));
    return file;
  });
}
