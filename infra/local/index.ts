export { deploy, destroy } from './cdk.ts';
export { startEmulator } from './emulator.ts';
export { applyEnv, type EmulatorEnv, emulatorEnv } from './environment.ts';
