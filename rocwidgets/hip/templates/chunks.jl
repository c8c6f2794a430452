using AMDGPU

function fill_kernel!(out, value, first, n)
    i = first + (Int64(workgroupIdx().x) - 1) * $block + workitemIdx().x
    if i <= n
        @inbounds out[i] = value
    end
    return
end

function launch_fill!(out, value, n = $elements)
    for first in 0:($columns * $block):(n - 1)
        groups = min(cld(n - first, $block), $columns)
        @roc groupsize=$block gridsize=groups fill_kernel!(out, value, first, n)
    end
end
