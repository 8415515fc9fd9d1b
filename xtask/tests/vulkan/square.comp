#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Numbers { uint numbers[]; };

void main() {
    uint index = gl_GlobalInvocationID.x;
    numbers[index] = index * index;
}
