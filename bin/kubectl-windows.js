#!/usr/bin/env node
import module from 'node:module';

// From Node 22 on. It only serves what is imported after it.
module.enableCompileCache?.();
const { main } = await import('../dist/main.js');
await main('kubectl');
