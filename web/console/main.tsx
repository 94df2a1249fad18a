// First, so that each component's rules come after the theme's.
import '../theme.css';
import './console.css';
import './shell/widgets.css';
import { createRoot } from 'react-dom/client';
import { App } from './app.tsx';
import { takePassFromLink } from './shell/check-pass.ts';
import { root } from './shell/server-info.ts';

takePassFromLink();
createRoot(root).render(<App />);
