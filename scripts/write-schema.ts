import { writeFileSync } from 'node:fs';
import { configJsonSchema } from '../src/config/load-config.ts';

writeFileSync('mantlet.schema.json', `${JSON.stringify(configJsonSchema(), null, 2)}\n`);
