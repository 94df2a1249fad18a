import { writeFileSync } from 'node:fs';
import { configJsonSchema } from '../src/config/config-schema.ts';

writeFileSync('mantlet.schema.json', `${JSON.stringify(configJsonSchema(), null, 2)}\n`);
