// One exported name means one thing: no two files of src/ may export the same name.
import { readdirSync, readFileSync } from 'node:fs';

const DECLARATION = /^export (?:abstract |async )?(?:type|interface|class|function\*?|const) (\w+)/gm;

const filesByName = new Map();
for (const file of readdirSync('src', { recursive: true })) {
  if (!file.endsWith('.ts') || file.endsWith('.test.ts')) continue;
  for (const [, name] of readFileSync(`src/${file}`, 'utf8').matchAll(DECLARATION)) {
    // Each command's module has a `run`, which `addCommand` calls.
    if (name === 'run' && file.startsWith('cli/')) continue;
    filesByName.set(name, new Set(filesByName.get(name)).add(`src/${file}`));
  }
}
const problems = [...filesByName]
  .filter(([, files]) => files.size > 1)
  .map(([name, files]) => `${name} is exported by ${[...files].join(' and ')}`);

console.log(problems.sort().join('\n') || `Each of ${filesByName.size} exported names is declared once.`);
process.exitCode = problems.length > 0 ? 1 : 0;
