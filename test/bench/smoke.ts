/** With `--smoke`, each scenario runs once at a tiny size. That shows that it works, and its figures mean nothing. */
export const SMOKE = process.argv.includes('--smoke');
