// The shaders of the 3D view. renderer.js says in which order they run. Places are in millimetres on the model.

/** What every shader starts with. */
export const PRELUDE = `#version 300 es
precision highp float;
uniform vec3 eye;
uniform mat3 axes;       // the camera's: right, up and back
uniform vec2 lens;       // from a slope to the screen, whose sides are at -1 and 1
uniform vec2 depthRange; // the nearest and the furthest that is drawn
uniform float cutZ;

vec4 project(vec3 place) {
  vec3 seen = (place - eye) * axes;
  float near = depthRange.x, far = depthRange.y;
  return vec4(seen.xy * lens, (-seen.z * (far + near) - 2.0 * far * near) / (far - near), -seen.z);
}

// One over the distance, from the depth buffer's value. It changes evenly across a flat face.
float nearness(float depth) {
  return mix(1.0 / depthRange.x, 1.0 / depthRange.y, depth);
}

bool within(vec3 place, vec3 box[2]) {
  return all(greaterThanEqual(place, box[0])) && all(lessThanEqual(place, box[1]));
}
`;

const SURFACE_VERTEX = `
layout(location = 0) in vec3 share; // of the way across the bounds
layout(location = 1) in float vertexChange;
layout(location = 2) in vec3 vertexNormal;
uniform vec3 bounds[2];
out vec3 place, normal;
out float change;
void main() {
  place = mix(bounds[0], bounds[1], share);
  normal = vertexNormal;
  change = vertexChange;
  gl_Position = project(place);
}`;

// A close-up takes the place of the whole surface within its box. So each leaves out one side of that box.
const CLOSE_UP = `
uniform vec3 closeUp[2];
uniform bool isCloseUp;
`;

const SOLID = `${CLOSE_UP}
uniform vec3 modelColour, addedColour, removedColour, chosenColour, chosen[2];
in vec3 place, normal;
in float change;
out vec4 colour;
void main() {
  if (place.z > cutZ || within(place, closeUp) != isCloseUp) discard;
  vec3 base = within(place, chosen) ? chosenColour : modelColour;
  base = mix(base, change > 0.0 ? addedColour : removedColour, smoothstep(0.15, 0.5, abs(change)));
  // The lamps move with the camera, so an underside is as well lit as a top.
  vec3 facing = normalize(normal * axes + vec3(0.0, 0.0, 1e-4));
  vec3 key = normalize(vec3(-0.45, 0.65, 0.6));
  float light = 0.16 + 0.1 * facing.y + 0.85 * max(dot(facing, key), 0.0) + 0.16 * max(facing.z, 0.0);
  vec3 fill = vec3(0.2, 0.19, 0.18) * max(dot(facing, vec3(0.8, -0.35, 0.45)), 0.0);
  float gleam = 0.12 * pow(max(dot(facing, normalize(key + vec3(0.0, 0.0, 1.0))), 0.0), 40.0);
  colour = vec4(sqrt(base * base * (light + fill) * 1.25 + gleam), 1.0);
}`;

const BELOW_CUT = `
in vec3 place;
out vec4 colour;
void main() {
  if (place.z > cutZ) discard;
  colour = vec4(0.0);
}`;

const CAP_VERTEX = `
uniform vec3 bounds[2];
out vec3 place;
void main() {
  place = vec3(bounds[gl_VertexID & 1].x, bounds[gl_VertexID >> 1].y, cutZ);
  gl_Position = project(place);
}`;

const CAP = `${CLOSE_UP}
uniform vec3 cutColour;
in vec3 place;
out vec4 colour;
void main() {
  if (within(place, closeUp) != isCloseUp) discard;
  colour = vec4(cutColour, 1.0);
}`;

const SCREEN_VERTEX = `
out vec2 onScreen;
void main() {
  onScreen = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0 - 1.0;
  gl_Position = vec4(onScreen, 0.0, 1.0);
}`;

// Puts the picture of the parts over the plate, and darkens what lies behind its surroundings.
const STAGE = `
uniform highp sampler2D picture, depths;
uniform vec3 stageColour, plateColour, gridColour;
uniform vec2 halfPlate;
uniform float shadeReach;
in vec2 onScreen;
out vec4 colour;

float lines(vec2 place, float step) {
  vec2 pixel = fwidth(place), away = abs(fract(place / step + 0.5) - 0.5) * step / pixel;
  return (1.0 - min(min(away.x, away.y), 1.0)) * smoothstep(3.0, 14.0, step / max(pixel.x, pixel.y));
}

// From below the plate is only its lines, so that it hides nothing.
vec3 background() {
  vec3 ray = axes * vec3(onScreen / lens, -1.0);
  float distance = -eye.z / ray.z;
  vec2 place = eye.xy + ray.xy * distance;
  vec2 inside = (halfPlate - abs(place)) / fwidth(place);
  float margin = min(inside.x, inside.y);
  float grid = max(0.7 * lines(place, 10.0), 0.25 * lines(place, 1.0));
  if (!(distance > 0.0 && margin > -2.0)) return stageColour;
  vec3 plate = mix(eye.z > 0.0 ? plateColour : stageColour, gridColour, eye.z > 0.0 ? grid : 0.5 * grid);
  return mix(margin > 0.0 ? plate : stageColour, gridColour, clamp(1.5 - abs(margin), 0.0, 1.0));
}

float nearnessAt(vec2 at) {
  return nearness(textureLod(depths, at * 0.5 + 0.5, 0.0).r);
}

// On a flat face, two opposite samples average to the middle's nearness. In a hollow, they are nearer.
float shade() {
  const int PAIRS = 8;
  float own = nearnessAt(onScreen), sum = 0.0;
  float noise = fract(52.9829 * fract(dot(gl_FragCoord.xy, vec2(0.06711, 0.00584))));
  vec2 turn = vec2(cos(6.2832 * noise), sin(6.2832 * noise));
  for (int i = 0; i < PAIRS; i++) {
    float reach = shadeReach * (float(i) + 0.5 + 0.5 * noise) / float(PAIRS);
    turn = mat2(-0.7374, 0.6755, -0.6755, -0.7374) * turn;
    vec2 offset = turn * reach * lens;
    float rise = ((nearnessAt(onScreen + offset) + nearnessAt(onScreen - offset)) / (2.0 * own) - 1.0) / reach;
    sum += smoothstep(0.1, 1.2, rise) / (1.0 + 0.04 * max(rise, 0.0));
  }
  return 1.0 - 0.62 * sum / float(PAIRS);
}

void main() {
  vec4 parts = texelFetch(picture, ivec2(gl_FragCoord.xy), 0);
  vec3 behind = background();
  colour = vec4(parts.rgb * (parts.a > 0.0 ? shade() : 1.0) + behind * (1.0 - parts.a), 1.0);
}`;

const CAVITY = `
uniform vec3 cavityColour, chosenColour, chosen[2];
in vec3 place, normal;
out vec4 colour;
void main() {
  if (place.z > cutZ) discard;
  float rim = 1.0 - abs(dot(normalize(normal + 1e-4), normalize(eye - place)));
  float opacity = (gl_FrontFacing ? 0.2 : 0.16) + 0.3 * rim * rim;
  colour = vec4((within(place, chosen) ? chosenColour : cavityColour) * opacity, opacity);
}`;

const DOT_VERTEX = `
layout(location = 0) in vec4 middleAndRadius; // a dot is hidden only by what lies beyond that radius
layout(location = 1) in vec3 dotColour;
layout(location = 2) in vec2 sizeAndOpacity;  // its least size in pixels, and its opacity where it is hidden
uniform highp sampler2D depths;
uniform float density, focus, cellMm;
out vec4 ink;
out float size;
void main() {
  gl_Position = project(middleAndRadius.xyz);
  vec2 at = gl_Position.xy / gl_Position.w;
  float front = 1.0 / nearness(textureLod(depths, at * 0.5 + 0.5, 0.0).r);
  bool isHidden = gl_Position.w - front > 2.0 * (middleAndRadius.w + cellMm);
  ink = vec4(dotColour, (isHidden ? sizeAndOpacity.y : 1.0) * (middleAndRadius.z > cutZ + cellMm ? 0.0 : 1.0));
  size = clamp(2.0 * middleAndRadius.w * focus / gl_Position.w, sizeAndOpacity.x, 18.0) * density;
  gl_PointSize = size + 2.0;
  gl_Position.z = ink.a > 0.0 ? 0.0 : 2.0 * gl_Position.w;
}`;

const DOT = `
uniform float density;
in vec4 ink;
in float size;
out vec4 colour;
void main() {
  float inside = size / 2.0 - length(gl_PointCoord - 0.5) * (size + 2.0);
  float rim = size >= 8.0 * density ? clamp(1.5 * density + 0.5 - inside, 0.0, 1.0) : 0.0;
  colour = vec4(mix(ink.rgb, vec3(1.0), rim), 1.0) * ink.a * clamp(inside + 0.5, 0.0, 1.0);
}`;

/** The vertex shader and the fragment shader of each program. */
export const PROGRAMS = {
  solid: [SURFACE_VERTEX, SOLID],
  belowCut: [SURFACE_VERTEX, BELOW_CUT],
  cap: [CAP_VERTEX, CAP],
  stage: [SCREEN_VERTEX, STAGE],
  cavity: [SURFACE_VERTEX, CAVITY],
  dot: [DOT_VERTEX, DOT],
};
