/* Squares 64 numbers on a Vulkan device. Like llama.cpp, it takes a software one only if told to. */
#include <stdio.h>
#include <stdlib.h>
#include <vulkan/vulkan.h>

static const uint32_t SHADER[] =
#include "square.h"
    ;

#define CHECK(call) if ((call) != VK_SUCCESS) { puts("failed: " #call); return 1; }
#define INFO(name) .sType = VK_STRUCTURE_TYPE_##name##_INFO

static int compute(VkPhysicalDevice physical) {
    float priority = 1;
    VkDevice device;
    VkDeviceQueueCreateInfo queues = {INFO(DEVICE_QUEUE_CREATE), .queueCount = 1, .pQueuePriorities = &priority};
    CHECK(vkCreateDevice(physical, &(VkDeviceCreateInfo){INFO(DEVICE_CREATE), .queueCreateInfoCount = 1, .pQueueCreateInfos = &queues}, 0, &device));

    VkBuffer buffer;
    VkDeviceMemory memory;
    uint32_t *numbers;
    CHECK(vkCreateBuffer(device, &(VkBufferCreateInfo){INFO(BUFFER_CREATE), .size = 256, .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT}, 0, &buffer));
    CHECK(vkAllocateMemory(device, &(VkMemoryAllocateInfo){INFO(MEMORY_ALLOCATE), .allocationSize = 4096}, 0, &memory));
    CHECK(vkBindBufferMemory(device, buffer, memory, 0));
    CHECK(vkMapMemory(device, memory, 0, 256, 0, (void **)&numbers));

    VkDescriptorSetLayout set_layout;
    VkPipelineLayout layout;
    VkShaderModule module;
    VkPipeline pipeline;
    VkDescriptorSetLayoutBinding binding = {0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT, 0};
    CHECK(vkCreateDescriptorSetLayout(device, &(VkDescriptorSetLayoutCreateInfo){INFO(DESCRIPTOR_SET_LAYOUT_CREATE), .bindingCount = 1, .pBindings = &binding}, 0, &set_layout));
    CHECK(vkCreatePipelineLayout(device, &(VkPipelineLayoutCreateInfo){INFO(PIPELINE_LAYOUT_CREATE), .setLayoutCount = 1, .pSetLayouts = &set_layout}, 0, &layout));
    CHECK(vkCreateShaderModule(device, &(VkShaderModuleCreateInfo){INFO(SHADER_MODULE_CREATE), .codeSize = sizeof SHADER, .pCode = SHADER}, 0, &module));
    VkPipelineShaderStageCreateInfo stage = {INFO(PIPELINE_SHADER_STAGE_CREATE), .stage = VK_SHADER_STAGE_COMPUTE_BIT, .module = module, .pName = "main"};
    CHECK(vkCreateComputePipelines(device, 0, 1, &(VkComputePipelineCreateInfo){INFO(COMPUTE_PIPELINE_CREATE), .stage = stage, .layout = layout}, 0, &pipeline));

    VkDescriptorPool descriptors;
    VkDescriptorSet set;
    VkDescriptorPoolSize size = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1};
    CHECK(vkCreateDescriptorPool(device, &(VkDescriptorPoolCreateInfo){INFO(DESCRIPTOR_POOL_CREATE), .maxSets = 1, .poolSizeCount = 1, .pPoolSizes = &size}, 0, &descriptors));
    CHECK(vkAllocateDescriptorSets(device, &(VkDescriptorSetAllocateInfo){INFO(DESCRIPTOR_SET_ALLOCATE), .descriptorPool = descriptors, .descriptorSetCount = 1, .pSetLayouts = &set_layout}, &set));
    VkDescriptorBufferInfo whole = {buffer, 0, 256};
    vkUpdateDescriptorSets(device, 1, &(VkWriteDescriptorSet){VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, .dstSet = set, .descriptorCount = 1, .descriptorType = size.type, .pBufferInfo = &whole}, 0, 0);

    VkCommandPool pool;
    VkCommandBuffer commands;
    VkQueue queue;
    CHECK(vkCreateCommandPool(device, &(VkCommandPoolCreateInfo){INFO(COMMAND_POOL_CREATE)}, 0, &pool));
    CHECK(vkAllocateCommandBuffers(device, &(VkCommandBufferAllocateInfo){INFO(COMMAND_BUFFER_ALLOCATE), .commandPool = pool, .commandBufferCount = 1}, &commands));
    CHECK(vkBeginCommandBuffer(commands, &(VkCommandBufferBeginInfo){INFO(COMMAND_BUFFER_BEGIN)}));
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, 0);
    vkCmdDispatch(commands, 1, 1, 1);
    CHECK(vkEndCommandBuffer(commands));
    vkGetDeviceQueue(device, 0, 0, &queue);
    CHECK(vkQueueSubmit(queue, 1, &(VkSubmitInfo){INFO(SUBMIT), .commandBufferCount = 1, .pCommandBuffers = &commands}, 0));
    CHECK(vkQueueWaitIdle(queue));

    uint32_t sum = 0;
    for (int index = 0; index < 64; index++) sum += numbers[index];
    printf("sum %u\n", sum);
    return 0;
}

int main(int argc, char **argv) {
    puts("started");
    if (argc < 2) return 0;
    VkInstance instance;
    VkPhysicalDevice devices[8];
    VkPhysicalDeviceProperties properties;
    uint32_t count = 8;
    const char *chosen = getenv("SQUARE_DEVICE");
    CHECK(vkCreateInstance(&(VkInstanceCreateInfo){INFO(INSTANCE_CREATE)}, 0, &instance));
    CHECK(vkEnumeratePhysicalDevices(instance, &count, devices));
    VkPhysicalDevice device = devices[chosen ? atoi(chosen) : 0];
    vkGetPhysicalDeviceProperties(device, &properties);
    if (!chosen && properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU) return puts("no GPU"), 1;
    printf("on %s\n", properties.deviceName);
    return compute(device);
}
