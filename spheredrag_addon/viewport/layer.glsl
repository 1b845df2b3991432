/* One layer of the sphere, over the whole viewport: pixels of a picture, or a tinted area.
 * `layers.py` fills in `layer`. */

#define PI 3.14159265

/* The texel coordinates of a direction in a rectangle of the panorama, which may cross the seam. */
vec2 place(vec3 direction, vec4 box, ivec2 size)
{
  vec2 uv = vec2(atan(-direction.y, direction.x) / (2.0 * PI) + 0.5,
                 0.5 - atan(direction.z, length(direction.xy)) / PI);
  uv.x = fract(uv.x - box.x - box.z / 2.0 + 0.5) - 0.5 + box.z / 2.0;
  uv.y -= box.y;
  return uv / max(box.zw, vec2(1e-6)) * vec2(size) - 0.5;
}

/* Zero outside the rectangle. */
float fetch(sampler2D source, ivec2 texel, vec4 box)
{
  ivec2 size = textureSize(source, 0);
  if (box.z > 0.99999) {
    texel.x = (texel.x + size.x) % size.x;
  }
  texel.y = box.y < 0.00001 ? max(texel.y, 0) : texel.y;
  texel.y = box.y + box.w > 0.99999 ? min(texel.y, size.y - 1) : texel.y;
  bool inside = texel.x >= 0 && texel.y >= 0 && texel.x < size.x && texel.y < size.y;
  return inside ? texelFetch(source, texel, 0).r : 0.0;
}

/* The four texels round a direction, and their weights. Blender 4.2 cannot ask for filtering. */
vec4 neighbours(sampler2D source, vec3 direction, vec4 box)
{
  ivec2 corner = ivec2(floor(place(direction, box, textureSize(source, 0))));
  return vec4(fetch(source, corner, box),
              fetch(source, corner + ivec2(1, 0), box),
              fetch(source, corner + ivec2(0, 1), box),
              fetch(source, corner + ivec2(1, 1), box));
}

vec4 weights(sampler2D source, vec3 direction, vec4 box)
{
  vec2 f = fract(place(direction, box, textureSize(source, 0)));
  return vec4((1.0 - f.x) * (1.0 - f.y), f.x * (1.0 - f.y), (1.0 - f.x) * f.y, f.x * f.y);
}

float value(sampler2D source, vec3 direction, vec4 box)
{
  return dot(neighbours(source, direction, box), weights(source, direction, box));
}

/* The reverse of the worker's `pictures.texels`. */
vec4 unpack(float texel)
{
  uint bits = floatBitsToUint(texel);
  vec3 levels = vec3(float((bits >> 15u) & 255u), float((bits >> 7u) & 255u), float((bits & 127u) * 2u));
  float scale = exp2(float(bits >> 23u) - 135.0);
  return bits == 0u ? vec4(0.0) : vec4((levels + vec3(0.5, 0.5, 1.0)) * scale, 1.0);
}

#ifdef IS_PICTURE
vec3 look_slice(ivec2 corner, int blue, vec2 f)
{
  ivec2 texel = ivec2(corner.y * LOOK_SIZE + corner.x, blue);
  vec3 low = mix(texelFetch(look, texel, 0).rgb, texelFetch(look, texel + ivec2(1, 0), 0).rgb, f.x);
  texel.x += LOOK_SIZE;
  vec3 high = mix(texelFetch(look, texel, 0).rgb, texelFetch(look, texel + ivec2(1, 0), 0).rgb, f.x);
  return mix(low, high, f.y);
}

vec3 displayed(vec3 radiance)
{
  vec3 stops = log2(max(radiance, vec3(1e-20))) - LOOK_DARKEST;
  vec3 entry = clamp(stops / (LOOK_BRIGHTEST - LOOK_DARKEST), 0.0, 0.99999) * float(LOOK_SIZE - 1);
  ivec3 corner = ivec3(entry);
  vec3 f = fract(entry);
  return mix(look_slice(corner.xy, corner.z, f.xy), look_slice(corner.xy, corner.z + 1, f.xy), f.z);
}
#endif

vec3 linear_of(vec3 encoded)
{
  return mix(encoded / 12.92, pow((encoded + 0.055) / 1.055, vec3(2.4)), step(0.04045, encoded));
}

void main()
{
  bool is_globe = layer.switches.x > 0.5;
  float exposure = layer.switches.y;
  float line_width = layer.switches.z;

  vec3 local = (layer.to_plane * vec4(clip, 1.0, 0.0)).xyz;
  float inside = 1.0 - length(local.xy);
  float opacity = is_globe ? clamp(inside / fwidth(inside), 0.0, 1.0) : 1.0;
  if (is_globe) {
    local.z = sqrt(max(0.0, 1.0 - dot(local.xy, local.xy)));
  }
  vec3 world = normalize((layer.to_world * vec4(local, 0.0)).xyz);
  vec3 here = normalize((layer.to_picture * vec4(world, 1.0)).xyz);

  /* Where this pixel's content comes from. A stretch fades out towards its reach. */
  float apart = acos(clamp(dot(here, layer.reach.xyz), -1.0, 1.0));
  float share = layer.reach.w > 0.0 ? 1.0 - smoothstep(0.0, layer.reach.w, apart) : 1.0;
  vec3 source = mix(here, normalize((layer.backward * vec4(here, 0.0)).xyz), share);
  float covered = value(matte, source, layer.matte_box);

#ifdef IS_PICTURE
  vec4 texels = neighbours(picture, source, layer.picture_box);
  vec4 w = weights(picture, source, layer.picture_box);
  vec4 sum = unpack(texels.x) * w.x + unpack(texels.y) * w.y + unpack(texels.z) * w.z +
             unpack(texels.w) * w.w;
  vec3 color = linear_of(displayed(sum.rgb / max(sum.a, 1e-6) * exposure));
  float roundness = is_globe ? 0.45 + 0.55 * sqrt(local.z) : 1.0;
  result = vec4(color * roundness, opacity * covered * sum.a * min(share * 50.0, 1.0));
#else
  /* Here `picture` holds brush strokes: +1 where painted, -1 where erased. */
  covered = clamp(covered + value(picture, source, layer.picture_box), 0.0, 1.0);
  float slope = length(vec2(dFdx(covered), dFdy(covered)));
  float depth = (covered - 0.5) / max(slope, 1e-5) / line_width;
  float outline = clamp(1.3 - abs(depth), 0.0, 1.0);
  float fill = layer.tint.a * clamp(depth, 0.0, 1.0);
  result = vec4(linear_of(layer.tint.rgb), opacity * max(outline * 0.9, fill));
#endif
}
